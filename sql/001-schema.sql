-- The log: blocks of records in daily partitions. The view log is the contract; all else here is private.
-- logmgr/store/block.h describes the bytes that the views take apart.

-- How far each manager's journal is stored. It moves in the transaction that stores a window.
CREATE TABLE IF NOT EXISTS journal_position (
    journal_id BIGINT NOT NULL PRIMARY KEY,
    position BIGINT NOT NULL
) ENGINE = InnoDB;

-- The manager splits a partition for each day off the catch-all, ahead of time.
CREATE TABLE IF NOT EXISTS block (
    id BIGINT NOT NULL AUTO_INCREMENT,
    day DATE NOT NULL,
    format SMALLINT NOT NULL,
    checksum BIGINT NOT NULL,
    head_bytes INT NOT NULL,
    row_count INT NOT NULL,
    total BIGINT NOT NULL,
    weight INT NOT NULL,
    min_time BIGINT NOT NULL,
    max_time BIGINT NOT NULL,
    time_unit INT NOT NULL,
    min_received BIGINT NOT NULL,
    max_received BIGINT NOT NULL,
    received_base BIGINT NOT NULL,
    received_follows TINYINT NOT NULL,
    severities SMALLINT NOT NULL,
    sources INT NOT NULL,
    words MEDIUMBLOB NOT NULL,
    data MEDIUMBLOB NOT NULL,
    PRIMARY KEY (id, day)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC
PARTITION BY RANGE COLUMNS (day) (PARTITION later VALUES LESS THAN (MAXVALUE));

-- A row a block, with its columns cut out by the directory and still compressed.
CREATE OR REPLACE ALGORITHM = MERGE VIEW block_columns AS
SELECT day, head_bytes, row_count, min_time, time_unit, received_base, received_follows, data,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 1, 4)), 16, 10), CONV(HEX(SUBSTR(data, 5, 4)), 16, 10)) AS time,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 9, 4)), 16, 10), CONV(HEX(SUBSTR(data, 13, 4)), 16, 10)) AS received,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 17, 4)), 16, 10), CONV(HEX(SUBSTR(data, 21, 4)), 16, 10)) AS repeats,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 25, 4)), 16, 10), CONV(HEX(SUBSTR(data, 29, 4)), 16, 10)) AS priority,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 33, 4)), 16, 10), CONV(HEX(SUBSTR(data, 37, 4)), 16, 10)) AS source,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 49, 4)), 16, 10), CONV(HEX(SUBSTR(data, 53, 4)), 16, 10)) AS pid_number,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 57, 4)), 16, 10), CONV(HEX(SUBSTR(data, 61, 4)), 16, 10)) AS host_entries,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 121, 4)), 16, 10), CONV(HEX(SUBSTR(data, 125, 4)), 16, 10)) AS host_offsets,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 185, 4)), 16, 10), CONV(HEX(SUBSTR(data, 189, 4)), 16, 10)) AS host_names,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 65, 4)), 16, 10), CONV(HEX(SUBSTR(data, 69, 4)), 16, 10)) AS program_entries,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 129, 4)), 16, 10), CONV(HEX(SUBSTR(data, 133, 4)), 16, 10)) AS program_offsets,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 193, 4)), 16, 10), CONV(HEX(SUBSTR(data, 197, 4)), 16, 10)) AS program_names,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 73, 4)), 16, 10), CONV(HEX(SUBSTR(data, 77, 4)), 16, 10)) AS pid_entries,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 137, 4)), 16, 10), CONV(HEX(SUBSTR(data, 141, 4)), 16, 10)) AS pid_offsets,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 201, 4)), 16, 10), CONV(HEX(SUBSTR(data, 205, 4)), 16, 10)) AS pid_names,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 89, 4)), 16, 10), CONV(HEX(SUBSTR(data, 93, 4)), 16, 10)) AS type_entries,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 153, 4)), 16, 10), CONV(HEX(SUBSTR(data, 157, 4)), 16, 10)) AS type_offsets,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 217, 4)), 16, 10), CONV(HEX(SUBSTR(data, 221, 4)), 16, 10)) AS type_names,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 97, 4)), 16, 10), CONV(HEX(SUBSTR(data, 101, 4)), 16, 10)) AS job_entries,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 161, 4)), 16, 10), CONV(HEX(SUBSTR(data, 165, 4)), 16, 10)) AS job_offsets,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 225, 4)), 16, 10), CONV(HEX(SUBSTR(data, 229, 4)), 16, 10)) AS job_names,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 113, 4)), 16, 10), CONV(HEX(SUBSTR(data, 117, 4)), 16, 10)) AS fields_entries,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 177, 4)), 16, 10), CONV(HEX(SUBSTR(data, 181, 4)), 16, 10)) AS fields_offsets,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 241, 4)), 16, 10), CONV(HEX(SUBSTR(data, 245, 4)), 16, 10)) AS fields_names,
    SUBSTR(data, CONV(HEX(SUBSTR(data, 249, 4)), 16, 10), CONV(HEX(SUBSTR(data, 253, 4)), 16, 10)) AS chunks
FROM block;

-- A row a record, with its numbers read from their byte planes. A plane that is absent reads as ''.
-- Each one-row JSON_TABLE inflates a column once for the block, and the join order keeps it so.
CREATE OR REPLACE ALGORITHM = MERGE VIEW block_rows AS
SELECT b.day, b.received_follows, m.message,
    b.min_time + b.time_unit * CAST(CONV(CONCAT('0',
        SUBSTR(time.hex, 2 * (6 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(time.hex, 2 * (5 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(time.hex, 2 * (4 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(time.hex, 2 * (3 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(time.hex, 2 * (2 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(time.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(time.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS time,
    b.received_base + CAST(CONV(CONCAT('0',
        SUBSTR(received.hex, 2 * (3 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(received.hex, 2 * (2 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(received.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(received.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS received,
    CAST(CONV(CONCAT('0',
        SUBSTR(repeats.hex, 2 * (3 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(repeats.hex, 2 * (2 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(repeats.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(repeats.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS repeats,
    CAST(CONV(CONCAT('0', SUBSTR(priority.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS priority,
    CAST(CONV(CONCAT('0', SUBSTR(source.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS source,
    CAST(CONV(CONCAT('0',
        SUBSTR(pid_number.hex, 2 * (3 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(pid_number.hex, 2 * (2 * b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(pid_number.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(pid_number.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS pid_number,
    CAST(CONV(CONCAT('0',
        SUBSTR(host_entries.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(host_entries.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS host_entry,
    host_offsets.hex AS host_offsets, host_names.hex AS host_names,
    CAST(CONV(CONCAT('0',
        SUBSTR(program_entries.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(program_entries.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS program_entry,
    program_offsets.hex AS program_offsets, program_names.hex AS program_names,
    CAST(CONV(CONCAT('0',
        SUBSTR(pid_entries.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(pid_entries.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS pid_entry,
    pid_offsets.hex AS pid_offsets, pid_names.hex AS pid_names,
    CAST(CONV(CONCAT('0',
        SUBSTR(type_entries.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(type_entries.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS type_entry,
    type_offsets.hex AS type_offsets, type_names.hex AS type_names,
    CAST(CONV(CONCAT('0',
        SUBSTR(job_entries.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(job_entries.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS job_entry,
    job_offsets.hex AS job_offsets, job_names.hex AS job_names,
    CAST(CONV(CONCAT('0',
        SUBSTR(fields_entries.hex, 2 * (b.row_count + k.first_row + m.place) - 1, 2),
        SUBSTR(fields_entries.hex, 2 * (k.first_row + m.place) - 1, 2)), 16, 10) AS SIGNED) AS fields_entry,
    fields_offsets.hex AS fields_offsets, fields_names.hex AS fields_names
FROM block_columns b
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.time)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) time
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.received)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) received
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.repeats)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) repeats
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.priority)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) priority
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.source)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) source
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.pid_number)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) pid_number
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.host_entries)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) host_entries
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.host_offsets)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) host_offsets
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.host_names)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) host_names
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.program_entries)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) program_entries
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.program_offsets)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) program_offsets
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.program_names)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) program_names
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.pid_entries)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) pid_entries
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.pid_offsets)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) pid_offsets
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.pid_names)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) pid_names
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.type_entries)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) type_entries
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.type_offsets)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) type_offsets
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.type_names)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) type_names
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.job_entries)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) job_entries
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.job_offsets)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) job_offsets
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.job_names)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) job_names
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.fields_entries)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) fields_entries
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.fields_offsets)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) fields_offsets
    STRAIGHT_JOIN JSON_TABLE(JSON_ARRAY(IFNULL(HEX(UNCOMPRESS(b.fields_names)), '')), '$'
        COLUMNS (hex LONGTEXT CHARACTER SET latin1 PATH '$[0]')) fields_names
    STRAIGHT_JOIN JSON_TABLE(CONVERT(UNCOMPRESS(b.chunks) USING utf8mb4), '$[*]'
        COLUMNS (first_row INT PATH '$[0]', start INT PATH '$[1]', size INT PATH '$[2]')) k
    STRAIGHT_JOIN JSON_TABLE(CONVERT(UNCOMPRESS(SUBSTR(b.data, b.head_bytes + k.start, k.size)) USING utf8mb4), '$[*]'
        COLUMNS (place FOR ORDINALITY, message MEDIUMTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin PATH '$')) m;

-- Where each name starts and ends in its dictionary.
CREATE OR REPLACE ALGORITHM = MERGE VIEW block_names AS
SELECT day, received_follows, message, time, received, repeats, priority, source, pid_number,
    host_entry, host_names,
    CONV(CONCAT(
        SUBSTR(host_offsets, LENGTH(host_offsets) DIV 3 * 2 + 2 * host_entry + 1, 2),
        SUBSTR(host_offsets, LENGTH(host_offsets) DIV 3 + 2 * host_entry + 1, 2),
        SUBSTR(host_offsets, 2 * host_entry + 1, 2)), 16, 10) AS host_start,
    CONV(CONCAT(
        SUBSTR(host_offsets, LENGTH(host_offsets) DIV 3 * 2 + 2 * host_entry + 3, 2),
        SUBSTR(host_offsets, LENGTH(host_offsets) DIV 3 + 2 * host_entry + 3, 2),
        SUBSTR(host_offsets, 2 * host_entry + 3, 2)), 16, 10) AS host_end,
    program_entry, program_names,
    CONV(CONCAT(
        SUBSTR(program_offsets, LENGTH(program_offsets) DIV 3 * 2 + 2 * program_entry + 1, 2),
        SUBSTR(program_offsets, LENGTH(program_offsets) DIV 3 + 2 * program_entry + 1, 2),
        SUBSTR(program_offsets, 2 * program_entry + 1, 2)), 16, 10) AS program_start,
    CONV(CONCAT(
        SUBSTR(program_offsets, LENGTH(program_offsets) DIV 3 * 2 + 2 * program_entry + 3, 2),
        SUBSTR(program_offsets, LENGTH(program_offsets) DIV 3 + 2 * program_entry + 3, 2),
        SUBSTR(program_offsets, 2 * program_entry + 3, 2)), 16, 10) AS program_end,
    pid_entry, pid_names,
    CONV(CONCAT(
        SUBSTR(pid_offsets, LENGTH(pid_offsets) DIV 3 * 2 + 2 * pid_entry + 1, 2),
        SUBSTR(pid_offsets, LENGTH(pid_offsets) DIV 3 + 2 * pid_entry + 1, 2),
        SUBSTR(pid_offsets, 2 * pid_entry + 1, 2)), 16, 10) AS pid_start,
    CONV(CONCAT(
        SUBSTR(pid_offsets, LENGTH(pid_offsets) DIV 3 * 2 + 2 * pid_entry + 3, 2),
        SUBSTR(pid_offsets, LENGTH(pid_offsets) DIV 3 + 2 * pid_entry + 3, 2),
        SUBSTR(pid_offsets, 2 * pid_entry + 3, 2)), 16, 10) AS pid_end,
    type_entry, type_names,
    CONV(CONCAT(
        SUBSTR(type_offsets, LENGTH(type_offsets) DIV 3 * 2 + 2 * type_entry + 1, 2),
        SUBSTR(type_offsets, LENGTH(type_offsets) DIV 3 + 2 * type_entry + 1, 2),
        SUBSTR(type_offsets, 2 * type_entry + 1, 2)), 16, 10) AS type_start,
    CONV(CONCAT(
        SUBSTR(type_offsets, LENGTH(type_offsets) DIV 3 * 2 + 2 * type_entry + 3, 2),
        SUBSTR(type_offsets, LENGTH(type_offsets) DIV 3 + 2 * type_entry + 3, 2),
        SUBSTR(type_offsets, 2 * type_entry + 3, 2)), 16, 10) AS type_end,
    job_entry, job_names,
    CONV(CONCAT(
        SUBSTR(job_offsets, LENGTH(job_offsets) DIV 3 * 2 + 2 * job_entry + 1, 2),
        SUBSTR(job_offsets, LENGTH(job_offsets) DIV 3 + 2 * job_entry + 1, 2),
        SUBSTR(job_offsets, 2 * job_entry + 1, 2)), 16, 10) AS job_start,
    CONV(CONCAT(
        SUBSTR(job_offsets, LENGTH(job_offsets) DIV 3 * 2 + 2 * job_entry + 3, 2),
        SUBSTR(job_offsets, LENGTH(job_offsets) DIV 3 + 2 * job_entry + 3, 2),
        SUBSTR(job_offsets, 2 * job_entry + 3, 2)), 16, 10) AS job_end,
    fields_entry, fields_names,
    CONV(CONCAT(
        SUBSTR(fields_offsets, LENGTH(fields_offsets) DIV 3 * 2 + 2 * fields_entry + 1, 2),
        SUBSTR(fields_offsets, LENGTH(fields_offsets) DIV 3 + 2 * fields_entry + 1, 2),
        SUBSTR(fields_offsets, 2 * fields_entry + 1, 2)), 16, 10) AS fields_start,
    CONV(CONCAT(
        SUBSTR(fields_offsets, LENGTH(fields_offsets) DIV 3 * 2 + 2 * fields_entry + 3, 2),
        SUBSTR(fields_offsets, LENGTH(fields_offsets) DIV 3 + 2 * fields_entry + 3, 2),
        SUBSTR(fields_offsets, 2 * fields_entry + 3, 2)), 16, 10) AS fields_end
FROM block_rows;

-- A row a record, with its host as it was sent.
CREATE OR REPLACE ALGORITHM = MERGE VIEW block_records AS
SELECT day AS received_day,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL time MICROSECOND AS time,
    CAST('1970-01-01' AS DATETIME) + INTERVAL (received + received_follows * (time DIV 1000000)) SECOND AS received,
    CAST(IF(host_entry = 0, NULL, CONVERT(UNHEX(SUBSTR(host_names, 2 * host_start + 1,
        2 * (host_end - host_start))) USING utf8mb4)) AS CHAR(255) CHARACTER SET utf8mb4)
        COLLATE utf8mb4_bin AS host,
    ELT(source % 32 + 1, 'syslog', 'console', 'scheduler', 'hardware', 'state', 'monitor', 'trace', 'trigger',
        'app') COLLATE utf8mb4_bin AS source,
    CAST(IF(program_entry = 0, NULL, CONVERT(UNHEX(SUBSTR(program_names, 2 * program_start + 1,
        2 * (program_end - program_start))) USING utf8mb4)) AS CHAR(255) CHARACTER SET utf8mb4)
        COLLATE utf8mb4_bin AS program,
    CAST(IF(pid_number > 0, pid_number - 1, IF(pid_entry = 0, NULL, CONVERT(UNHEX(SUBSTR(pid_names, 2 * pid_start + 1,
        2 * (pid_end - pid_start))) USING utf8mb4))) AS CHAR(255) CHARACTER SET utf8mb4)
        COLLATE utf8mb4_bin AS pid,
    ELT(priority DIV 8 + 1, 'kern', 'user', 'mail', 'daemon', 'auth', 'syslog', 'lpr', 'news', 'uucp', 'cron',
        'authpriv', 'ftp', 'ntp', 'audit', 'alert', 'clock', 'local0', 'local1', 'local2', 'local3', 'local4',
        'local5', 'local6', 'local7') COLLATE utf8mb4_bin AS facility,
    ELT(priority % 8 + 1, 'emerg', 'alert', 'crit', 'err', 'warning', 'notice', 'info', 'debug')
        COLLATE utf8mb4_bin AS severity,
    CAST(IF(type_entry = 0, NULL, CONVERT(UNHEX(SUBSTR(type_names, 2 * type_start + 1,
        2 * (type_end - type_start))) USING utf8mb4)) AS CHAR(255) CHARACTER SET utf8mb4)
        COLLATE utf8mb4_bin AS type,
    CAST(IF(job_entry = 0, NULL, CONVERT(UNHEX(SUBSTR(job_names, 2 * job_start + 1,
        2 * (job_end - job_start))) USING utf8mb4)) AS CHAR(255) CHARACTER SET utf8mb4)
        COLLATE utf8mb4_bin AS job,
    CAST(IF(fields_entry = 0, NULL, CONVERT(UNHEX(SUBSTR(fields_names, 2 * fields_start + 1,
        2 * (fields_end - fields_start))) USING utf8mb4)) AS CHAR(131072) CHARACTER SET utf8mb4)
        COLLATE utf8mb4_bin AS fields,
    message,
    repeats + 1 AS count
FROM block_names;

-- Jobs and reservations. The views jobs, job_nodes and reservations are the contract.
-- Times are microseconds since 1970. An absent value is NULL, but for step.

-- How far each journal's events are applied. It moves in the transaction that applies them. Past other records
-- it moves rarely, unless somebody waits for the position in awaited.
CREATE TABLE IF NOT EXISTS event_cursor (
    journal_id BIGINT NOT NULL PRIMARY KEY,
    position BIGINT NOT NULL DEFAULT 0,
    awaited BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

-- Each distinct event of a job or reservation. Their rows are a function of this set, so order cannot matter.
-- subject is a hash of the job's id and step, or of the reservation's name.
CREATE TABLE IF NOT EXISTS scheduler_fact (
    subject BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    fact MEDIUMBLOB NOT NULL,
    PRIMARY KEY (subject, digest)
) ENGINE = InnoDB;

-- The names in each distinct folded node set, under its hash.
CREATE TABLE IF NOT EXISTS node_list (
    node_list BIGINT NOT NULL,
    node VARCHAR(255) NOT NULL,
    PRIMARY KEY (node_list, node),
    INDEX by_node (node)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- from_time and until_time are never NULL, and are what a test of overlap uses. from_time is the start, or
-- else the submission. until_time is the end, or else how long the run is believed to go on.
CREATE TABLE IF NOT EXISTS job_run (
    run BIGINT NOT NULL PRIMARY KEY,
    subject BIGINT NOT NULL,
    from_time BIGINT NOT NULL,
    until_time BIGINT NOT NULL,
    submit_time BIGINT,
    start_time BIGINT,
    end_time BIGINT,
    id VARCHAR(255) NOT NULL,
    step VARCHAR(255) NOT NULL,
    array_id VARCHAR(255),
    scheduler VARCHAR(255),
    cluster VARCHAR(255),
    name VARCHAR(255),
    user VARCHAR(255),
    uid BIGINT,
    account VARCHAR(255),
    `partition` VARCHAR(255),
    state VARCHAR(255) NOT NULL,
    exit_code BIGINT,
    `signal` BIGINT,
    nodes MEDIUMTEXT,
    node_count BIGINT,
    node_list BIGINT,
    exec_host VARCHAR(255),
    reservation VARCHAR(255),
    apid VARCHAR(255),
    batch_id VARCHAR(255),
    INDEX by_subject (subject),
    INDEX by_id (id, step),
    INDEX by_array_id (array_id),
    INDEX by_batch_id (batch_id),
    INDEX by_start (start_time),
    INDEX by_user (user, until_time),
    INDEX by_uid (uid, until_time),
    INDEX by_node_list (node_list),
    INDEX by_from (from_time),
    INDEX by_until (until_time, from_time)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- state is NULL while the times alone decide it.
CREATE TABLE IF NOT EXISTS reservation_run (
    run BIGINT NOT NULL PRIMARY KEY,
    subject BIGINT NOT NULL,
    from_time BIGINT NOT NULL,
    until_time BIGINT NOT NULL,
    submit_time BIGINT,
    start_time BIGINT,
    end_time BIGINT,
    name VARCHAR(255) NOT NULL,
    scheduler VARCHAR(255),
    cluster VARCHAR(255),
    state VARCHAR(255),
    nodes MEDIUMTEXT,
    node_count BIGINT,
    node_list BIGINT,
    users MEDIUMTEXT,
    accounts MEDIUMTEXT,
    flags VARCHAR(255),
    batch_id VARCHAR(255),
    claims MEDIUMTEXT,
    INDEX by_subject (subject),
    INDEX by_until (until_time, from_time)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE OR REPLACE ALGORITHM = MERGE VIEW jobs AS
SELECT run, id, array_id, scheduler, cluster, name, user, uid, account, `partition`, state, exit_code, `signal`,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL submit_time MICROSECOND AS submit,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL start_time MICROSECOND AS start,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL end_time MICROSECOND AS end,
    nodes, node_count, exec_host, reservation, apid, batch_id
FROM job_run WHERE step = '';

CREATE OR REPLACE ALGORITHM = MERGE VIEW reservations AS
SELECT name, scheduler, cluster,
    COALESCE(state, CASE
        WHEN TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) < start_time THEN 'INACTIVE'
        WHEN TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6)) >= end_time THEN 'ENDED'
        ELSE 'ACTIVE' END) AS state,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL start_time MICROSECOND AS start,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL end_time MICROSECOND AS end,
    nodes, node_count, users, accounts, flags, batch_id, claims
FROM reservation_run;

-- The state. The views are the contract. Times in the tables are microseconds since 1970.

-- Every change locks this row. A stamp is random, so that a mirror can tell a restored database's change 7
-- from the one that it knew. inventory_change is the last change to any node's names or place.
CREATE TABLE IF NOT EXISTS state_counter (
    id TINYINT NOT NULL PRIMARY KEY,
    change_number BIGINT NOT NULL DEFAULT 0,
    stamp BIGINT NOT NULL DEFAULT 0,
    inventory_change BIGINT NOT NULL DEFAULT 0,
    writes BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;
INSERT IGNORE INTO state_counter (id) VALUES (1);

-- The last changes, as entries that mirrors apply to their memory.
CREATE TABLE IF NOT EXISTS state_change (
    change_number BIGINT NOT NULL,
    place INT NOT NULL,
    previous_stamp BIGINT NOT NULL,
    part VARBINARY(16) NOT NULL,
    entry MEDIUMBLOB NOT NULL,
    PRIMARY KEY (change_number, place)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- The last day's requests, so that a retry gets the first answer.
CREATE TABLE IF NOT EXISTS state_request (
    id VARBINARY(512) NOT NULL PRIMARY KEY,
    made DATETIME(6) NOT NULL,
    change_number BIGINT NOT NULL,
    answer MEDIUMBLOB NOT NULL,
    KEY (made)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- A fenced transaction raises writes: Galera sees a conflict only between rows that both sides change.
CREATE TABLE IF NOT EXISTS lease (
    name VARBINARY(255) NOT NULL PRIMARY KEY,
    holder VARBINARY(255) NOT NULL,
    fence BIGINT NOT NULL,
    expires DATETIME(6) NOT NULL,
    writes BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- What trigger daemons with one lease share: their saves in parts, from the last whole one on.
CREATE TABLE IF NOT EXISTS trigger_state (
    lease VARBINARY(255) NOT NULL,
    fence BIGINT NOT NULL,
    serial BIGINT NOT NULL,
    part INT NOT NULL,
    whole TINYINT NOT NULL,
    format INT NOT NULL,
    bytes MEDIUMBLOB NOT NULL,
    PRIMARY KEY (lease, fence, serial, part)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- The drains that were passed on to Slurm; stated/slurm/drain_step.h explains the columns.
CREATE TABLE IF NOT EXISTS slurm_drain (
    node_id INT NOT NULL PRIMARY KEY,
    seen BLOB NOT NULL,
    asked BLOB NOT NULL,
    as_of BIGINT NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Ids run from 1 without a gap. The columns from state on repeat the worst of the opinions.
CREATE TABLE IF NOT EXISTS node (
    id INT NOT NULL PRIMARY KEY,
    name VARCHAR(255) NOT NULL,
    cname VARCHAR(255),
    nid BIGINT,
    aliases TEXT,
    cabinet VARCHAR(255),
    chassis VARCHAR(255),
    slot VARCHAR(255),
    type VARCHAR(255),
    attrs MEDIUMTEXT,
    opinions MEDIUMTEXT,
    state VARCHAR(8) NOT NULL,
    reason TEXT,
    since BIGINT,
    set_by VARCHAR(255),
    source VARCHAR(255)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Every spelling of a node, in lower case.
CREATE TABLE IF NOT EXISTS node_alias (
    alias VARCHAR(255) NOT NULL PRIMARY KEY,
    node_id INT NOT NULL
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- What happened to nodes. An id is its change's number times 2^28, plus its place in the change.
-- The kind confirm is an event that repeated an opinion. event_key tells a replayed event. A row that is past
-- came too late to change the node, and one that is news goes to the log.
CREATE TABLE IF NOT EXISTS node_event (
    id BIGINT NOT NULL PRIMARY KEY,
    node_id INT NOT NULL,
    time BIGINT NOT NULL,
    kind VARCHAR(12) NOT NULL,
    source VARCHAR(255),
    opinion VARCHAR(8),
    state VARCHAR(8),
    previous VARCHAR(8),
    reason TEXT,
    set_by VARCHAR(255),
    note TEXT,
    evidence TEXT,
    event_key BIGINT,
    past TINYINT NOT NULL,
    news TINYINT NOT NULL,
    KEY (node_id, time),
    KEY (time),
    KEY (event_key)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The log has the news up to the id sent. Those up to pending are on their way to a manager, as one batch.
CREATE TABLE IF NOT EXISTS state_feed (
    id TINYINT NOT NULL PRIMARY KEY,
    sent BIGINT NOT NULL DEFAULT 0,
    pending BIGINT NOT NULL DEFAULT 0,
    batch BIGINT NOT NULL DEFAULT 0,
    manager BLOB
) ENGINE = InnoDB;
INSERT IGNORE INTO state_feed (id) VALUES (1);

-- node is empty unless the role is agent. digest is the token's SHA-256, in hex.
CREATE TABLE IF NOT EXISTS token (
    name VARCHAR(64) NOT NULL,
    node VARCHAR(128) NOT NULL,
    role VARCHAR(16) NOT NULL,
    created_by VARCHAR(128) NOT NULL,
    created BIGINT NOT NULL,
    expires BIGINT,
    digest CHAR(64) NOT NULL,
    PRIMARY KEY (name, node)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- Each change of the tokens sets a new random stamp, which the daemons watch.
CREATE TABLE IF NOT EXISTS token_version (
    id INT NOT NULL PRIMARY KEY,
    stamp BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;
INSERT IGNORE INTO token_version (id) VALUES (1);

CREATE OR REPLACE ALGORITHM = MERGE VIEW nodes AS
SELECT name, cname, nid, aliases, cabinet, chassis, slot, type, state, reason,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL since MICROSECOND AS since, set_by, source, attrs
FROM node;

CREATE OR REPLACE ALGORITHM = MERGE VIEW node_history AS
SELECT CAST('1970-01-01' AS DATETIME(6)) + INTERVAL e.time MICROSECOND AS time, e.id >> 28 AS change_number,
    n.name, e.kind, e.source, e.opinion, e.state, e.previous, e.reason, e.set_by, e.note, e.evidence
FROM node_event e JOIN node n ON n.id = e.node_id
WHERE e.kind <> 'confirm';

-- node is the scheduler's name and has an index. host is the inventory's, which joins the views nodes and log.
CREATE OR REPLACE ALGORITHM = MERGE VIEW job_nodes AS
SELECT r.run, r.id, l.node, COALESCE(n.name, l.node) AS host, r.user, r.state,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL r.start_time MICROSECOND AS start,
    CAST('1970-01-01' AS DATETIME(6)) + INTERVAL r.end_time MICROSECOND AS end
FROM job_run r JOIN node_list l USING (node_list)
    LEFT JOIN node_alias a ON a.alias = LOWER(l.node)
    LEFT JOIN node n ON n.id = a.node_id
WHERE r.step = '';

CREATE OR REPLACE ALGORITHM = MERGE VIEW named_records AS
SELECT r.*, LOWER(SUBSTRING_INDEX(SUBSTRING_INDEX(SUBSTRING_INDEX(r.host, '/', 1), '@', -1), '.', 1)) AS short_host
FROM block_records r;

-- Times are UTC. A condition on received_day reads only those partitions. A host is found among the spellings
-- of the inventory whole, or by its short name unless it is an address, or as a nid with any number of zeros.
CREATE OR REPLACE ALGORITHM = MERGE VIEW log AS
SELECT r.received_day, r.time, r.received, COALESCE(n.name, r.host) AS host, n.cname, r.source, r.program, r.pid,
    r.facility, r.severity, r.type, r.job, r.fields, r.message, r.count
FROM named_records r
    LEFT JOIN node_alias whole ON whole.alias = LOWER(r.host)
    LEFT JOIN node_alias brief ON brief.alias = IF(whole.alias IS NULL AND r.host NOT REGEXP '^[0-9.]+$|:',
        r.short_host, NULL)
    LEFT JOIN node_alias padded ON padded.alias = IF(whole.alias IS NULL AND r.short_host REGEXP '^nid[0-9]+$',
        CONCAT('nid', REGEXP_SUBSTR(CONCAT('0000', SUBSTRING(r.short_host, 4)), '([1-9][0-9]*)?[0-9]{5}$')), NULL)
    LEFT JOIN node n ON n.id = COALESCE(whole.node_id, brief.node_id, padded.node_id);
