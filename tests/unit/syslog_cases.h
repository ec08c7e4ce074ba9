/* syslog_cases.h - lines as senders write them, and what each means. The expected values are model-labelled.
 * They arrive at 2026-12-25T12:00:00Z, on an input in UTC. The form of a record is that of record_text.h. */
#ifndef TESTS_UNIT_SYSLOG_CASES_H
#define TESTS_UNIT_SYSLOG_CASES_H

#define ISO "2026-11-17T08:15:30"
#define NEW "<30>1 " ISO "Z "
#define OLD "<30>Nov 17 08:15:30 "
#define AT ISO "|30|"
#define BOM "\xef\xbb\xbf"

struct syslog_case {
    const char *line, *record;
};

/* clang-format off */
static const struct syslog_case rfc5424_cases[] = {
    { NEW "h app 12 ID - text", AT "h|app|12|ID||text" },
    { NEW "h app - - - " BOM "caf\xc3\xa9", AT "h|app||||caf\xc3\xa9" },
    { BOM NEW "h app - - - text", AT "h|app||||text" },
    { NEW "h app - - -", AT "h|app||||" },
    { NEW "h app - - - ", AT "h|app||||" },
    { NEW "h app - - -   indented ", AT "h|app||||  indented " },
    { NEW "h app - - - - dash", AT "h|app||||- dash" },
    { NEW " h  app  12  -  - text", AT "h|app|12|||text" },
    { NEW "h app: 12 - - text", AT "h|app:|12|||text" },
    { NEW "h app worker-3 - - text", AT "h|app|worker-3|||text" },
    { "<30>1 - h app - - - text", "|30|h|app||||text" },
    { "<30>2 " ISO "Z h app - - - text", AT "h|app||||text" },
    { "1 " ISO "Z h app - - - text", ISO "|13|h|app||||text" },
    { "<30>1 Nov 17 08:15:30 h app - - - text", AT "h|app||||text" },
    { "<30>1 2026-11-17 08:15:30 h app - - - text", AT "h|app||||text" },
    { "<30>1 2026-11-17t08:15:30,25z h app - - - text", ISO ".250000|30|h|app||||text" },
    { "<30>1 2016-12-31T23:59:60Z h app - - - text", "2016-12-31T23:59:59.999999|30|h|app||||text" },
    { "<30>1 2026-02-30T08:15:30Z h app - - - x", "|30|h|app|||{\"stamp\":\"2026-02-30T08:15:30Z\"}|x" },
    { "<30>1 unset h app 3 - - text", "|30|h|app|3||{\"stamp\":\"unset\"}|text" },
    { "<30>1 1794903330.5 mx84 flows src=10.0.0.1 allow", ISO ".500000|30|mx84|||||flows src=10.0.0.1 allow" },
    /* Headers that stop short lose no words. */
    { NEW "h app 12 - no data here", AT "h|app|12|||no data here" },
    { NEW "h app 12 no msgid here", AT "h|app|12|||no msgid here" },
    { NEW "h app - - -5 degrees", AT "h|app||||-5 degrees" },
    { NEW "h app[3]: disk full - check it", AT "h|app|3|||disk full - check it" },
    { NEW "h app - -", AT "h|app||||" },
    { "<30>1 fan of 4 has failed today", "|30||||||1 fan of 4 has failed today" },
    { "<30>3 " ISO " backup failed", "|30||||||3 " ISO " backup failed" },
};

static const struct syslog_case structured_data_cases[] = {
    { NEW "h a - - [x k=\"v\"]", AT "h|a|||{\"x.k\":\"v\"}|" },
    { NEW "h a - - [x k=\"v\"] " BOM "text", AT "h|a|||{\"x.k\":\"v\"}|text" },
    { NEW "h a - - [x k=\"v\"]text", AT "h|a|||{\"x.k\":\"v\"}|text" },
    { NEW "h a - - [x  k=\"v\" ] text", AT "h|a|||{\"x.k\":\"v\"}|text" },
    { NEW "h a - - [x@34] text", AT "h|a|||{\"x@34\":\"\"}|text" },
    { NEW "h a - - [x k=\"gpu[3] =\"] text", AT "h|a|||{\"x.k\":\"gpu[3] =\"}|text" },
    { NEW "h a - - [x k=\"a\\\\\" l=\"\\]\\n\"] t", AT "h|a|||{\"x.k\":\"a\\\\\",\"x.l\":\"]\\\\n\"}|t" },
    { NEW "h a - - [x k=\"1\" k=\"2\"][x k=\"3\"] t", AT "h|a|||{\"x.k\":\"1\",\"x.k.2\":\"2\",\"x.k.3\":\"3\"}|t" },
    { NEW "h a - - [x k.2=\"1\" k=\"2\" k=\"3\"] t", AT "h|a|||{\"x.k.2\":\"1\",\"x.k\":\"2\",\"x.k.3\":\"3\"}|t" },
    { NEW "h a - ID [x k=\"never closed] text", AT "h|a||ID||[x k=\"never closed] text" },
    { NEW "h a - - [x k=\"v\" text", AT "h|a||||[x k=\"v\" text" },
    { NEW "h a - - [x k=v] text", AT "h|a||||[x k=v] text" },
    { NEW "h a - - [x k=\"say \"hi\"\"] text", AT "h|a||||[x k=\"say \"hi\"\"] text" },
    { NEW "h a - - [x k=\"v\"][y broken text", AT "h|a|||{\"x.k\":\"v\"}|[y broken text" },
    { NEW "h a - - [] text", AT "h|a||||[] text" },
    { NEW "h a - - [sda]: failed", AT "h|a||||[sda]: failed" },
    { "<30>1 0000-00-00T00:00:00Z h a - - [x] t", "|30|h|a|||{\"x\":\"\",\"stamp\":\"0000-00-00T00:00:00Z\"}|t" },
};

static const struct syslog_case stamp_cases[] = {
    { "<30>Nov  7 08:15:30 h a: t", "2026-11-07T08:15:30|30|h|a||||t" },
    { "<30>Nov 07 8:15:30 h a: t", "2026-11-07T08:15:30|30|h|a||||t" },
    { "<30>NOV 17 08:15:30 h a: t", AT "h|a||||t" },
    { "<30> november 17, 2026 08:15:30 h a: t", AT "h|a||||t" },
    { "<30>Tue Nov 17 09:15:30 CET 2026 h a: t", AT "h|a||||t" },
    { "<30>Nov 17 03:15:30 2026 EST h a: t", AT "h|a||||t" },
    { "<30>Nov 17 08:15:30 CST h a: t", AT "h|a||||t" },
    { "<30>Nov 17 09:15:30 +0100 h a: t", AT "h|a||||t" },
    { "<30>Nov 17 2026 16:15:30+08:00 h a: t", AT "h|a||||t" },
    { "<30>Nov 17 08:15:30 2005 h a: t", "2005-11-17T08:15:30|30|h|a||||t" },
    { "<30>2026-11-17T09:15:30.25+01:00 h a[1]: t", ISO ".250000|30|h|a|1|||t" },
    { "<30>2026/11/17 08:15:30 sw1 a: t", AT "sw1|a||||t" },
    { "<30>Feb 29 12:00:01 h a: t", "2024-02-29T12:00:01|30|h|a||||t" },
    { "<30>Jan  1 00:00:19 h a: t", "2027-01-01T00:00:19|30|h|a||||t" },
    { "<30>Mar  1 00:00:19 h a: t", "2026-03-01T00:00:19|30|h|a||||t" },
    { "<30>Feb 30 12:00:01 h a: t", "|30|h|a|||{\"stamp\":\"Feb 30 12:00:01\"}|t" },
    { "<30>Nov 17 25:61:00 h a: t", "|30|h|a|||{\"stamp\":\"Nov 17 25:61:00\"}|t" },
    { "<30>May 17 be a good day", "|30||||||May 17 be a good day" },
};

static const struct syslog_case host_cases[] = {
    { OLD "kernel: oops: t", AT "|kernel||||oops: t" },
    { OLD "kernel: python[3]: segfault", AT "|kernel||||python[3]: segfault" },
    { OLD "1042 a[1]: t", AT "1042|a|1|||t" },
    { OLD "2001 a: t", AT "2001|a||||t" },
    { OLD "2001:db8:7a:: a: t", AT "2001:db8:7a::|a||||t" },
    { OLD "::1 a: t", AT "::1|a||||t" },
    { OLD "[fe80::1%ib0] a: t", AT "fe80::1%ib0|a||||t" },
    { OLD "b8:59:9f:00:01:02 a: t", AT "b8:59:9f:00:01:02|a||||t" },
    { OLD "(none) a: t", AT "|a||||t" },
    { OLD "- a: t", AT "|a||||t" },
    { OLD " a[1]: t", AT "|a|1|||t" },
    { OLD "ESTONIA a: t", AT "ESTONIA|a||||t" },
    { OLD "Zeus a: t", AT "Zeus|a||||t" },
    { OLD "src@admin1 a: t", AT "src@admin1|a||||t" },
    { OLD "n\xff" "1 a[1]: t", AT "n\\xff1|a|1|||t" },
    { OLD "h link is down", AT "h|||||link is down" },
    { OLD "Power supply 2 lost", AT "|||||Power supply 2 lost" },
    { OLD "rebooting", AT "|||||rebooting" },
    { OLD "h last message repeated 3 times", AT "h|||||last message repeated 3 times" },
    { OLD "last message repeated 3 times", AT "|||||last message repeated 3 times" },
    { OLD "h -- MARK --", AT "h|||||-- MARK --" },
    { OLD "ERROR db: gone", AT "|||||ERROR db: gone" },
    { "<30>2026-11-17 08:15:30 starting the server", AT "|||||starting the server" },
    { "<30>2026-11-17 08:15:30 Kernel panic: t", AT "|||||Kernel panic: t" },
};

static const struct syslog_case tag_cases[] = {
    { OLD "h /usr/sbin/cron[1]: t", AT "h|/usr/sbin/cron|1|||t" },
    { OLD "h a[main]: t", AT "h|a|main|||t" },
    { OLD "h a[]: t", AT "h|a||||t" },
    { OLD "h a[1][2]: t", AT "h|a[1]|2|||t" },
    { OLD "h a[1] t", AT "h|a|1|||t" },
    { OLD "h a[1]:", AT "h|a|1|||" },
    { OLD "h a:   t ", AT "h|a||||  t " },
    { OLD "h nhc:check passed", AT "h|nhc||||check passed" },
    { OLD "h kernel:[12.5] t", AT "h|kernel||||[12.5] t" },
    { OLD "h ib0:link[1]: t", AT "h|ib0:link|1|||t" },
    { OLD "h audit(1.2:0): t", AT "h|audit(1.2:0)||||t" },
    { OLD "h Backup Agent[7]: t", AT "h|Backup Agent|7|||t" },
    { OLD "h syslogd 1.4.1: restart.", AT "h|syslogd 1.4.1||||restart." },
    { OLD "h scsi0 : t", AT "h|scsi0||||t" },
    { OLD "h port 14: down", AT "h|||||port 14: down" },
    { OLD "h gpu[0-3] are hot", AT "h|||||gpu[0-3] are hot" },
    { OLD "h [ 12.5] eth0: t", AT "h|||||[ 12.5] eth0: t" },
    { OLD "h https://example.org/ is down", AT "h|||||https://example.org/ is down" },
    { OLD "h 12:30:00: t", AT "h|||||12:30:00: t" },
    { OLD "h {\"a\": \"b\"}", AT "h|||||{\"a\": \"b\"}" },
    { OLD "h CEF:0|v|p", AT "h|||||CEF:0|v|p" },
};

static const struct syslog_case priority_cases[] = {
    { "<191>Nov 17 08:15:30 h a: t", ISO "|191|h|a||||t" },
    { "<007>Nov 17 08:15:30 h a: t", ISO "|7|h|a||||t" },
    { "<192>Nov 17 08:15:30 h a: t", ISO "|13|h|a|||{\"priority\":\"<192>\"}|t" },
    { "<-1>1 " ISO "Z h a - - - t", ISO "|13|h|a|||{\"priority\":\"<-1>\"}|t" },
    { "<>Nov 17 08:15:30 h a: t", ISO "|13|h|a|||{\"priority\":\"<>\"}|t" },
    { "<99999999999>text", "|13||||||<99999999999>text" },
    { "<html>text", "|13||||||<html>text" },
    { "<30 text", "|13||||||<30 text" },
    { "<30>", "|30||||||" },
    { "a[1]: t", "|13||||||a[1]: t" },
    { "", "|13||||||" },
};

static const struct syslog_case device_cases[] = {
    { "<30>51: *Mar  1 00:04:12.803: %LINK-3-UPDOWN: t",
      "|30||||LINK-3-UPDOWN|{\"stamp\":\"Mar  1 00:04:12.803\",\"counter\":\"51\"}|%LINK-3-UPDOWN: t" },
    { "<30>51: sw4: 000049: .Nov 17 08:15:30 SITE: %SYS-5-X: t",
      AT "sw4|||SYS-5-X|{\"counter\":\"51\",\"sequence\":\"000049\"}|%SYS-5-X: t" },
    { "<30>51: 1w2d: %SYS-5-X: t", "|30||||SYS-5-X|{\"counter\":\"51\",\"uptime\":\"1w2d\"}|%SYS-5-X: t" },
    { "<30>51: 00:04:12: %SYS-5-X: t", "|30||||SYS-5-X|{\"counter\":\"51\",\"uptime\":\"00:04:12\"}|%SYS-5-X: t" },
    { "<30>51: xr1 RP/0/RP0/CPU0:Nov 17 08:15:30 UTC: ifmgr[2]: %PKT-3-X : t",
      AT "xr1|ifmgr|2||{\"counter\":\"51\",\"location\":\"RP/0/RP0/CPU0\"}|%PKT-3-X : t" },
    { "<30>nx1: 2026 Nov 17 08:15:30 UTC: %ETH-5-X: t", AT "nx1|||ETH-5-X||%ETH-5-X: t" },
    { "<30>%ASA-6-302013: t", "|30||||ASA-6-302013||%ASA-6-302013: t" },
    { "<30>Nov 17 2026 08:15:30: %ASA-6-302013: t", AT "|||ASA-6-302013||%ASA-6-302013: t" },
    { "<30>Nov 17 2026 08:15:30 fw1 : %ASA-6-302013: t", AT "fw1|||ASA-6-302013||%ASA-6-302013: t" },
    { OLD "10.0.0.1 51: *Mar  1 00:04:12: %X-1-Y: t", AT "10.0.0.1|||||51: *Mar  1 00:04:12: %X-1-Y: t" },
    { OLD "leaf1 Ebra: %LINEPROTO-5-UPDOWN: t", AT "leaf1|Ebra||||%LINEPROTO-5-UPDOWN: t" },
    { OLD " mx1 /kernel: KERN_ARP: t", AT "mx1|/kernel||||KERN_ARP: t" },
    { OLD "ib1 portd[3]: [portd.NOTICE]: t", AT "ib1|portd|3|||[portd.NOTICE]: t" },
    { OLD "10.0.0.2 00076 ports: port 1 is up", AT "10.0.0.2|||||00076 ports: port 1 is up" },
    { OLD "Message forwarded from aix1: su[9]: t", AT "aix1|su|9|||t" },
    { OLD "sshd[1]: [ID 800047 auth.info] t", AT "|sshd|1|||[ID 800047 auth.info] t" },
    { "<30>" ISO "Z esx1 vmkernel: cpu3:2097)t", AT "esx1|vmkernel||||cpu3:2097)t" },
    { "<30>date=2026-11-17 time=09:15:30 devname=\"fw 1\" tz=\"+0100\" msg=\"t\"",
      AT "fw 1|||||date=2026-11-17 time=09:15:30 devname=\"fw 1\" tz=\"+0100\" msg=\"t\"" },
    { "<30>backup: done", "|30||backup||||done" },
    { "<30>Backup[3]: done", "|30||Backup|3|||done" },
    { "<30>Alarm: door open", "|30||||||Alarm: door open" },
    { "<30>error: no disk", "|30||||||error: no disk" },
    { "<30>Process a[3]: died", "|30||||||Process a[3]: died" },
    { "<30>eth0 link: down", "|30||||||eth0 link: down" },
    { "<30>12: fan failed", "|30||||||12: fan failed" },
};

/* From the local socket of node7.hpc.example. */
static const struct syslog_case local_cases[] = {
    { OLD "a[1]: t", AT "node7.hpc.example|a|1|||t" },
    { OLD "cannot open: t", AT "node7.hpc.example|||||cannot open: t" },
    { OLD "my job[1]: t", AT "node7.hpc.example|my job|1|||t" },
    { OLD "node7 a: t", AT "node7|a||||t" },
    { NEW "h a - - - t", AT "h|a||||t" },
};
/* clang-format on */

#endif
