"""`stream-stance` with a model whose answers are known, and which a test can hold up or break.

At the quote "yes wait" it waits while the file `hold` exists, and raises if `break` does.
"""

import time
from pathlib import Path

from stance_services.cli import main
from stream_stance import classifier
from tests.builders import KeywordJudge


class Controlled(KeywordJudge):
    def judge(self, pairs):
        if any(text == "yes wait" for _, text in pairs):
            Path("reached").touch()
            if Path("break").exists():
                raise RuntimeError("the model broke")
            while Path("hold").exists():
                time.sleep(0.05)
        self.asked.clear()
        return super().judge(pairs)


if __name__ == "__main__":
    classifier.Classifier = lambda *_: Controlled()
    main()
