import re

import cms
from support import SOURCE, Case, run_program


class Manual(Case):
    def test_each_example_prints_its_comments(self):
        examples = re.findall(r"```python\n(.*?)```", (SOURCE / "doc/python.md").read_text(), re.DOTALL)
        self.assertEqual(len(examples), 3)
        cms.Client().insert(cms.Record("the demo has this program too", program="solver"))
        for example in examples:
            done = run_program(example)
            self.assertEqual(done.stderr, "")
            self.assertEqual(done.stdout.splitlines(), re.findall(r"print\(.*  # (.*)", example))
