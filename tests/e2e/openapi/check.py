"""check.py FILE routes|parameters|roles|answers [PATH]: prints where the daemons differ from the file."""
import contextlib
import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import parse_qsl

from daemons import NAMES, Connection, Stranger
from description import Description, alternatives, faults

SOURCE = Path(os.environ["SOURCE_DIR"])
NONSENSE = "no_such_parameter"
ADMITTED = {
    "anyone": "user agent relay reader writer operator admin", "user": "user reader writer operator admin",
    "agent": "agent relay writer operator admin", "relay": "relay admin",
    "reader": "reader writer operator admin", "writer": "writer operator admin", "operator": "operator admin",
    "admin": "admin"}
# Answers without an end, and how many of their lines are read.
ENDLESS = {"/v1/watch": 4}
# Lines that no short walk brings about.
UNSEEN = {"Warning", "Error", "Task"}

connections = {name: Connection(name) for name in NAMES}


def ask(operation, query, body=""):
    return connections[operation.daemon].ask(operation.method, operation.path, query, body,
                                             ENDLESS.get(operation.path))


def name_of(operation):
    return " ".join(operation[:3])


def is_passed_on(operation):
    return (operation.daemon == "logmgrd" and operation.raw["tags"] == ["logmgrd", "stated"]
            and operation.path not in ("/v1/agents", "/v1/token/digests"))


def check_routes(description, operations):
    served = {(daemon, row["method"], row["path"], row["role"]) for daemon in NAMES
              for row in map(json.loads, connections[daemon].ask("GET", "/v1/routes").lines)}
    described = {operation[:4] for operation in description.operations.values()}
    yield from (f"not described: {' '.join(route)}" for route in sorted(served - described))
    yield from (f"not served: {' '.join(route)}" for route in sorted(described - served))


def candidate_names():
    """A daemon cannot list its parameters, but each is a word in quotes in a source that reads some."""
    words = set()
    for path in (path for folder in ("api", "logmgr", "stated", "triggers")
                 for path in (SOURCE / folder).rglob("*.[ch]")):
        text = path.read_text()
        if re.search(r"\b(http_params?|answer_begin|answer_read_\w+|filter_add)\(|#define \w+_PARAM ", text):
            words.update(re.findall(r'"([a-z][a-z_]*)"', text))
    return words


def example_body(operation):
    """Some routes read their body before their parameters."""
    for content in operation.raw.get("requestBody", {}).get("content", {}).values():
        example = content.get("example", "")
        return example if isinstance(example, str) else json.dumps(example)
    return ""


def takes(operation, name):
    """Nothing is done: a daemon names the first parameter that it does not know, or else a bad value."""
    if not operation.raw.get("x-ignores-unknown-parameters"):
        answer = ask(operation, [(name, "1"), (NONSENSE, "1")], example_body(operation))
        return answer.status != 400 or f"unknown parameter '{name}'" not in answer.lines[0]
    sound = {key: parameter["example"] for key, parameter in operation.parameters.items()}
    return ask(operation, {**sound, name: "?"}).lines != ask(operation, sound).lines


def check_parameters(description, operations):
    candidates = candidate_names() - {item["name"] for item in description.root["x-parameters-everywhere"]}
    for operation in operations:
        for name, parameter in operation.parameters.items():
            yield from faults(parameter["example"], parameter["schema"])
            if name not in candidates:
                yield f"{name_of(operation)}: the parameter {name} is in no source"
            if not takes(operation, name):
                yield f"{name_of(operation)}: the parameter {name} is not taken"
        others = set() if is_passed_on(operation) else candidates - set(operation.parameters)
        for name in [NONSENSE, *sorted(others)]:
            if takes(operation, name):
                yield f"{name_of(operation)}: the parameter {name} is not described"
        if operation.method == "GET":
            yield from check_examples(operation)


def check_examples(operation):
    needed = {name: item["example"] for name, item in operation.parameters.items() if item.get("required")}
    for name in needed:
        if ask(operation, {key: needed[key] for key in needed if key != name}).status != 400:
            yield f"{name_of(operation)}: the parameter {name} is not required"
    ending = {"until": "0s"} if operation.path == "/v1/tail" else {}
    for name, parameter in operation.parameters.items():
        answer = connections[operation.daemon].ask(
            "GET", operation.path, {**needed, **ending, name: parameter["example"]}, max_lines=0)
        if answer.status != 200:
            yield f"{name_of(operation)}: the example of {name} gets {answer.lines}"


def check_roles(description, operations):
    """The unknown parameter keeps an admitted caller from changing anything."""
    for operation in operations:
        # A manager admits a request in another's name, but does not pass it on.
        admitted_statuses = (503,) if is_passed_on(operation) else (200, 400)
        for role in ADMITTED["anyone"].split():
            uid = {"as_uid": 1234} if role == "user" else {}
            answer = ask(operation, {"as_name": "n1", "as_role": role, **uid, NONSENSE: 1})
            is_admitted = role in ADMITTED[operation.role].split()
            if (role, operation.path) == ("agent", "/v1/token/digests"):  # as its description says
                is_admitted = False
            if answer.status not in (admitted_statuses if is_admitted else (403,)):
                yield f"{name_of(operation)}: the role {role} gets {answer.status}"
            yield from check_answer(operation, answer, set())
        if operation.daemon == "logmgrd":
            answer = Stranger("127.0.0.1", int(os.environ["HTTP_PORT"])).ask(operation.method, operation.path)
            if answer.status != 401:
                yield f"{name_of(operation)}: a stranger gets {answer.status}"
            yield from check_answer(operation, answer, set())


def check_answer(operation, answer, seen):
    responses = operation.raw["responses"]
    response = responses.get(str(answer.status), responses["default"])
    media_type = answer.headers.get_content_type()
    if media_type not in response["content"]:
        yield f"{name_of(operation)}: {answer.status} comes as {media_type}"
        return
    for header in response.get("headers", {}):
        if not answer.headers.get(header, "").isdigit():
            yield f"{name_of(operation)}: the header {header} is missing"
    schemas = alternatives(response["content"][media_type]["schema"])
    for line in answer.lines:
        value = line if media_type == "text/plain" else json.loads(line)
        found = [faults(value, schema) for schema in schemas]
        seen.update((name_of(operation), schema.get("title"))
                    for schema, wrong in zip(schemas, found) if not wrong)
        if all(found):
            yield f"{name_of(operation)}: {min(found, key=len)[0]}"


def check_request(operation, query, body):
    for name in dict(parse_qsl(query)).keys() - operation.parameters.keys() - {"as_name", "as_role"}:
        yield f"{name_of(operation)}: the parameter {name} is not described"
    content = operation.raw.get("requestBody", {}).get("content", {})
    if body and not content:
        yield f"{name_of(operation)}: the body is not described"
    for media_type in content.keys() & {"application/json", "application/x-ndjson"}:
        for line in body.splitlines():
            yield from faults(json.loads(line), content[media_type]["schema"])


def check_answers(description, operations):
    seen, latest = set(), {"run": os.getpid()}
    for line in Path(__file__).with_name("requests.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        daemons, status, method, target, body = (line.replace(r"\n", "\n").split(" ", 4) + [""])[:5]
        path, _, query = target.partition("?")
        for operation in (description.operations[daemon, method, path] for daemon in daemons.split(",")):
            if operation not in operations:
                continue
            answer = ask(operation, query.format_map(latest), body)
            if answer.status != int(status):
                yield f"{name_of(operation)}: {query} gets {answer.status} {answer.lines[:1]}"
            yield from check_request(operation, query, body)
            yield from check_answer(operation, answer, seen)
            with contextlib.suppress(IndexError, ValueError):
                latest.update(json.loads(answer.lines[0]))
    for operation in operations:
        for content in operation.raw["responses"]["200"]["content"].values():
            for title in {schema.get("title") for schema in alternatives(content["schema"])} - UNSEEN:
                if (name_of(operation), title) not in seen:
                    yield f"{name_of(operation)}: no request of requests.txt was answered with a {title}"


def main(file, check, path=None):
    description = Description(file)
    operations = [operation for operation in description.operations.values()
                  if path in (None, operation.path)]
    problems = list(dict.fromkeys(globals()[f"check_{check}"](description, operations)))
    print(*problems, sep="\n", end="\n" if problems else "")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
