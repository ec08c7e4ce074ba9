-- The log: blocks of records in daily partitions. The tables are private; the view log is the contract.

-- How far each manager's journal is stored. It moves in the transaction that stores a window.
CREATE TABLE IF NOT EXISTS journal_position (
    journal_id BIGINT NOT NULL PRIMARY KEY,
    position BIGINT NOT NULL
) ENGINE = InnoDB;

-- The manager splits a partition for each day off the catch-all, ahead of time.
CREATE TABLE IF NOT EXISTS block (
    day DATE NOT NULL,
    id BIGINT NOT NULL,
    data LONGBLOB NOT NULL,
    PRIMARY KEY (day, id)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC
PARTITION BY RANGE COLUMNS (day) (PARTITION later VALUES LESS THAN (MAXVALUE));
