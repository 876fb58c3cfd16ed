"""What `har doctor` found."""

from dataclasses import dataclass
from enum import Enum

from har_nodes.views.summary import printable


class Verdict(Enum):
    OK = "ok"
    WARNING = "warn"
    FAILURE = "FAIL"


@dataclass(frozen=True)
class Finding:
    """Unless the verdict is OK, `text` ends with the fix."""

    verdict: Verdict
    subject: str
    text: str

    def __str__(self) -> str:
        return printable(f"{self.verdict.value:<5} {self.subject:<12} {self.text}")


def judge(subject: str, problem: str, otherwise: str, verdict: Verdict = Verdict.WARNING) -> Finding:
    return Finding(verdict, subject, problem) if problem else Finding(Verdict.OK, subject, otherwise)
