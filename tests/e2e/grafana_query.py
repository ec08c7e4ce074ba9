"""grafana_query.py DASHBOARD TITLE FROM TO [VARIABLE=VALUE]...: a panel's SQL, as Grafana would send it.

FROM and TO are seconds since 1970, and the interval is five minutes. Grafana replaces the variables in the
browser, and then the macros in the server. This knows only those that the dashboard may use.
"""
import json
import re
import sys
from urllib.parse import quote

path, title, start, end, *settings = sys.argv[1:]
with open(path) as file:
    dashboard = json.load(file)
values = {item["name"]: item.get("current", {}).get("value") for item in dashboard["templating"]["list"]}
values.update(setting.split("=", 1) for setting in settings)
[[target]] = [panel["targets"] for panel in dashboard["panels"] if panel["title"] == title]

sql = re.sub(r"\$\{(\w+):percentencode\}", lambda match: quote(values[match[1]], safe=""), target["rawSql"])
sql = sql.replace("$__unixEpochFrom()", start).replace("$__unixEpochTo()", end)
sql = re.sub(r"\$__unixEpochGroupAlias\((\w+), \$__interval\)", r'\1 DIV 300 * 300 AS "time"', sql)
if re.search(r"\$[\w{]|\[\[", sql):
    sys.exit(f"{title}: a variable or macro is left in: {sql}")
print(sql)
