#include "stated/import/node_file.h"
#include "common/fields.h"
#include "common/text.h"
#include "unit.h"

#include <stdio.h>
#include <unistd.h>

#define SHARED "../shared/data/scheduler/"
#define CRAY_LINE(cpu, status)                                                                               \
    "cpu=" cpu                                                                                               \
    ",slot=2,cage=0,cabinet=null,cab_position=4,cab_row=3,x_coord=1,y_coord=null,processor_status='" status  \
    "',processor_type='compute',processor_id=1" cpu "\n"

static void describe_part(struct buffer *out, const char *label, struct span value)
{
    if (value.len)
        buffer_printf(out, " %s%s", label, value.data);
}

static void describe_row(struct buffer *out, struct node_row row)
{
    buffer_printf(out, "%s%s", buffer_len(out) ? "; " : "", row.names.name.data);
    if (row.names.nid >= 0)
        buffer_printf(out, " nid=%d", (int)row.names.nid);
    describe_part(out, "cname=", row.names.cname);
    describe_part(out, "aliases=", row.names.aliases);
    describe_part(out, "cabinet=", row.names.cabinet);
    describe_part(out, "type=", row.type);
    describe_part(out, "", row.attrs);
    describe_part(out, "", row.opinion.source);
    describe_part(out, "", row.opinion.state);
    describe_part(out, "reason=", row.opinion.reason);
    describe_part(out, "by=", row.opinion.set_by);
}

/* expected is the rows, or the error. */
static void assert_reads_as(struct span bytes, const char *expected)
{
    struct cms_error err = { "" };
    struct node_file *file = node_file_read(bytes, &err);
    struct buffer out = { 0 };

    for (size_t i = 0; file && i < node_file_count(file); i++)
        describe_row(&out, node_file_row(file, i));
    assert_string_equal(file ? buffer_text(&out) : err.text, expected);
    buffer_release(&out);
    node_file_destroy(file);
}

static void assert_cases(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_reads_as(span_of(cases[i][0]), cases[i][1]);
}

static void every_way_to_save_a_sheet_reads_alike(void **unused)
{
    static const char *const files[] = {
        "name,nid,rack,notes\nn1,17,R1,é\n",
        "\xef\xbb\xbfHost Name;NID;Cabinet;Notes\r\nn1;17,0;R1;é",
        "node\tnid\track\tnotes\rn1\t17.0\tR1\t\xe9\r",
        "sep=|\n| Name | nid | rack | notes |\n|\xc2\xa0n1\xc2\xa0| nid00017 | \"R1\" | é |\n",
        "Nodes,,,,\nName:,\"A, B\",,,\n,,,,\nname,nid,rack,notes,\n,,,,\nn1,=\"017\",R1,é,\n\nTotal,1,,,\n",
        "\"An \"odd\" title\n# name,nid,rack,notes\n# n0,1,,\nn1,17,R1,é\n",
        "name,nid,rack,notes\n\xef\xbb\xbfname,nid,rack,notes\nn1,1.7E+01,R1,é\n",
    };
    static const char wide[] = "\xff\xfen\0a\0m\0e\0\r\0\n\0n\0\x31\0";

    (void)unused;
    for (size_t i = 0; i < ARRAY_SIZE(files); i++)
        assert_reads_as(span_of(files[i]), "n1 nid=17 cabinet=R1 {\"notes\":\"é\"}");
    assert_reads_as(span_make(wide, sizeof(wide) - 1), "n1");
}

static void columns_become_names_and_attributes(void **unused)
{
    static const char *const cases[][2] = {
        { "hostname,Name,X-Name,Node Type,Serial No.\nh1,nid0007,x1c0s0b0n0,gpu,007",
          "nid0007 nid=7 cname=x1c0s0b0n0 aliases=h1 type=gpu {\"serial_no\":\"007\"}" },
        { "name,aliases,nid\nn1,\"a, b;c d|n1\",n/a", "n1 aliases=a,b,c,d" },
        { "name,cname,alias\nn[1-2],c0-0c0s0n[0-1],a[1-2] b[1-2]",
          "n1 cname=c0-0c0s0n0 aliases=a1,b1; n2 cname=c0-0c0s0n1 aliases=a2,b2" },
        { "name;Processor;CPU (GHz);Memory (GB);Memory speed\nn1;EPYC;2,450;1.024;DDR4-3200",
          "n1 "
          "{\"cpu_type\":\"EPYC\",\"cpu_mhz\":\"2450\",\"memory_mb\":\"1048576\",\"memory_mhz\":\"3200\"}" },
        { "name,cpu speed,RAM\nn1,2.45,\"524,288\"\nn2,\"2,450 MHz\",1.5TiB\nn3,2450.000,-",
          "n1 {\"cpu_mhz\":\"2450\",\"memory_mb\":\"524288\"}; n2 "
          "{\"cpu_mhz\":\"2450\",\"memory_mb\":\"1572864\"}; "
          "n3 {\"cpu_mhz\":\"2450\"}" },
    };
    struct node_file *file = node_file_read(span_of("title\n\nname,type,notes\nn1,,\"a\nb\"\nn2,,"), NULL);

    (void)unused;
    assert_cases(cases, ARRAY_SIZE(cases));
    assert_string_equal(node_file_format(file), "csv");
    assert_int_equal(node_file_row(file, 1).given, NODE_COLUMN_TYPE);
    assert_int_equal(node_file_row(file, 1).line, 5);
    node_file_destroy(file);
}

static void an_error_names_the_row_and_cause(void **unused)
{
    static const char *const cases[][2] = {
        { "name\nn[1-3]\n\nn2", "row 4: the node n2 is already in row 2" },
        { "name,alias\nn1,a\nn2,A", "row 3: 'a' already stands for the node n1" },
        { "name,nid\nn1,5\nn2,05", "row 3: 'nid00005' already stands for the node n1" },
        { "name,type\nn1,a,b",
          "row 2: it has 3 cells, but the header has 2; quote a cell that holds the separator" },
        { "name,type\nn1", "row 2: it has 1 cell, but the header has 2" },
        { "name,,type\nn1,x,a", "row 2: cell 2 holds 'x', but its column has no title" },
        { "name,type\n,a", "row 2: the node has no name" },
        { "name,type\nn1,\"a\nn2,b", "row 2: cell 2: a quote opens and never closes" },
        { "name,type\nLogin nodes,",
          "row 2: name 'Login nodes' has a space; put commas between several nodes" },
        { "name\n<n1>", "row 2: the name '<n1>' is not a host name: use letters, digits and - _ . :" },
        { "name\n17", "row 2: the name '17' is only a number, which would be taken for a nid" },
        { "name\nn[2-1]", "row 2: bad node set 'n[2-1]': a range runs backwards" },
        { "name,cname\nn[1-2],c0-0c0s0n0", "row 2: each node needs one c-name, but there are 1 for 2" },
        { "name,nid\nn1,1.5", "row 2: nid '1.5' is not a whole number" },
        { "name,RAM\nn1,512",
          "row 2: RAM '512' could be MB or GB; add the unit to it, or to the column's name" },
        { "name,rack,Cabinet",
          "row 1: column 3, 'Cabinet', is the second that gives cabinet; rename or remove one" },
        { "Title\ncname,type\nc0,a",
          "row 2: there is no name column; a CSV file needs a header with name, node or hostname" },
        { "PK\x03\x04", "row 1: this is a workbook (.xlsx or .ods) or a ZIP archive; save the sheet as CSV" },
        { "name,type\n", "the file lists no nodes" },
        { "", "the file is empty" },
    };

    (void)unused;
    assert_cases(cases, ARRAY_SIZE(cases));
}

static void scontrol_and_xtdb2proc_give_opinions(void **unused)
{
    static const char *const cases[][2] = {
        { "NodeName=n1 NodeAddr=10.0.0.1 NodeHostName=both State=IDLE+SHINY\n"
          "NodeName=n2 NodeAddr=N2 NodeHostName=both\n   RealMemory=9 State=IDLE+DRAIN\n   Reason=fan "
          "[root@2026-01-01T00:00:00]\n\n"
          "NodeName=n3 NodeAddr=n1 NodeHostName=localhost State=DOWN*",
          "n1 aliases=10.0.0.1 scheduler up reason=IDLE+SHINY; "
          "n2 {\"memory_mb\":\"9\"} scheduler drain reason=fan by=root; n3 scheduler down" },
        { "NodeName=n1\n   State=IDLE\n\nNodeName=n2 Arch=x",
          "row 4: State= is missing; this is not a whole record of 'scontrol show node'" },
        { "$ cat\n   State=IDLE\n\nNodeName=n2 State=IDLE",
          "row 2: this belongs to no node: a record starts with NodeName=" },
        { "# a, b=c\n" CRAY_LINE("0", "admindown") CRAY_LINE("1", "odd"),
          "nid00010 nid=10 cname=c4-3c0s2n0 type=compute {\"x_coord\":\"1\"} hardware down "
          "reason=processor_status is admindown; "
          "nid00011 nid=11 cname=c4-3c0s2n1 type=compute {\"x_coord\":\"1\"} hardware suspect "
          "reason=processor_status is odd" },
        { CRAY_LINE("0", "up") "cpu=1,slot=2,ca", "row 2: processor_id is missing" },
    };

    (void)unused;
    assert_cases(cases, ARRAY_SIZE(cases));
}

static void any_quoted_cell_comes_back(void **unused)
{
    static const char *const pieces[] = { ",", ";", "\t", "|", "\"", "\n", " ", "name", "é", "\\", "#" };
    struct buffer cell = { 0 }, text = { 0 }, value = { 0 };
    uint64_t seed = 3;

    (void)unused;
    for (int round = 0; round < 2000; round++) {
        char separator = ",;\t|"[random_below(&seed, 4)];
        buffer_printf(&text, "notes%cname\n\"<", separator);
        buffer_add_char(&cell, '<');
        for (size_t count = random_below(&seed, 5); count; count--) {
            const char *piece = pieces[random_below(&seed, ARRAY_SIZE(pieces))];
            buffer_add_text(&cell, piece);
            buffer_add_text(&text, *piece == '"' ? "\"\"" : piece);
        }
        buffer_add_char(&cell, '>');
        buffer_printf(&text, ">\"%cn1\n", separator);
        struct cms_error err;
        struct node_file *file = node_file_read(buffer_span(&text), &err);
        if (!file)
            fail_msg("%s: %s", buffer_text(&text), err.text);
        assert_true(fields_get(node_file_row(file, 0).attrs, span_of("notes"), &value));
        assert_span_equal(buffer_span(&value), buffer_span(&cell));
        node_file_destroy(file);
        buffer_release(&cell);
        buffer_release(&text);
        buffer_release(&value);
    }
}

static void damage_gives_clean_rows_or_an_error(void **unused)
{
    static const char *const files[] = {
        "sep=;\nname;nid;alias;RAM (GB);x\nn[1-2];;\"a1 a2\";1.024;é\nm;17,0;;2 TB;\n",
        "NodeName=n1 NodeAddr=a Gres=g\n State=IDLE+DRAIN Reason=x [r@2026]\n\nNodeName=n2 State=DOWN*",
        CRAY_LINE("0", "up") CRAY_LINE("1", "down"),
    };
    static const char damage[] = ",;\"'\n\r =[]@-.0E\xc2\xff";
    uint64_t seed = 4;
    char text[512];

    (void)unused;
    for (int round = 0; round < 6000; round++) {
        size_t len = (size_t)snprintf(text, sizeof(text), "%s", files[round % ARRAY_SIZE(files)]);
        for (size_t count = 1 + random_below(&seed, 3); count; count--)
            text[random_below(&seed, len)] = damage[random_below(&seed, sizeof(damage))];
        struct cms_error err = { "" };
        struct node_file *file = node_file_read(span_make(text, len - random_below(&seed, 20)), &err);
        assert_true(file ? node_file_count(file) > 0 : err.text[0] != '\0');
        for (size_t i = 0; file && i < node_file_count(file); i++) {
            struct node_row row = node_file_row(file, i);
            assert_true(row.names.name.len && text_is_clean(row.attrs) && text_is_clean(row.opinion.reason));
        }
        node_file_destroy(file);
    }
}

static void assert_shared_file(const char *path, size_t nodes, size_t up, const char *first)
{
    static char bytes[256 << 10];
    FILE *stream = fopen(path, "r");
    struct buffer out = { 0 };

    assert_non_null(stream);
    struct node_file *file = node_file_read(span_make(bytes, fread(bytes, 1, sizeof(bytes), stream)), NULL);
    fclose(stream);
    assert_non_null(file);
    assert_int_equal(node_file_count(file), nodes);
    for (size_t i = 0; i < nodes; i++)
        up -= span_is(node_file_row(file, i).opinion.state, "up");
    assert_int_equal(up, 0);
    describe_row(&out, node_file_row(file, 0));
    assert_true(span_starts_with(buffer_span(&out), first));
    buffer_release(&out);
    node_file_destroy(file);
}

static void real_files_give_their_known_answers(void **unused)
{
    (void)unused;
    if (access(SHARED, R_OK) != 0)
        skip();
    assert_shared_file(SHARED "cray/xtdb2proc.txt", 499, 499,
                       "nid05000 nid=5000 cname=c2-3c0s2n0 type=compute {");
    assert_shared_file(SHARED "slurm/scontrol-nodes-24.11.txt", 20, 20, "na1 aliases=172.18.0.11 {");
    assert_shared_file(SHARED "slurm/scontrol-nodes-25.11.txt", 7, 3, "c1 aliases=172.23.0.7 {");
    assert_shared_file(SHARED "slurm-22.05/scontrol-show-node.drain-maint.txt", 3, 1, "n1 {");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_save_a_sheet_reads_alike),
        cmocka_unit_test(columns_become_names_and_attributes),
        cmocka_unit_test(an_error_names_the_row_and_cause),
        cmocka_unit_test(scontrol_and_xtdb2proc_give_opinions),
        cmocka_unit_test(any_quoted_cell_comes_back),
        cmocka_unit_test(damage_gives_clean_rows_or_an_error),
        cmocka_unit_test(real_files_give_their_known_answers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
