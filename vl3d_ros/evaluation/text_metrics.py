"""BLEU, METEOR, ROUGE-L and CIDEr through pycocoevalcap, after its PTB tokeniser."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from vl3d_ros.errors import InputError, Vl3dError

TEXT_METRICS = ("BLEU-1", "BLEU-2", "BLEU-3", "BLEU-4", "METEOR", "ROUGE-L", "CIDEr")
NO_JAVA = (
    "METEOR is missing, as it needs Java (apt install default-jre-headless). So does the PTB tokeniser, "
    "so BLEU, ROUGE-L and CIDEr come from a plain split into words and may differ slightly from the official scores."
)


@dataclass(frozen=True)
class TextScores:
    """`values` holds each metric times 100; `notes` says which is missing, and why."""

    values: dict[str, float]
    notes: tuple[str, ...] = ()


def text_scores(predictions: Sequence[str], answers: Sequence[Sequence[str]]) -> TextScores:
    """Corpus-level scores. CIDEr weighs words by these answers, so it changes with the subset that is scored."""
    try:
        from pycocoevalcap.bleu.bleu import Bleu
        from pycocoevalcap.cider.cider import Cider
        from pycocoevalcap.meteor.meteor import Meteor
        from pycocoevalcap.rouge.rouge import Rouge
    except ImportError:
        return TextScores({}, ("BLEU, METEOR, ROUGE-L and CIDEr are missing: pip install pycocoevalcap",))
    if not predictions or len(predictions) != len(answers) or not all(answers):
        raise InputError("text metrics need at least one prediction, and an accepted answer for each")

    java = shutil.which("java")
    texts = [*predictions, *(answer for accepted in answers for answer in accepted)]
    lines = iter(_ptb_tokenise(java, texts) if java else map(_plain_tokenise, texts))
    ours = {index: [next(lines)] for index in range(len(predictions))}
    theirs = {index: list(islice(lines, len(accepted))) for index, accepted in enumerate(answers)}
    if not any(map(any, theirs.values())):
        raise InputError("the accepted answers hold no words to score against")

    values = dict(zip(TEXT_METRICS[:4], Bleu(4).compute_score(theirs, ours, verbose=0)[0], strict=True))
    if java:
        values["METEOR"] = Meteor().compute_score(theirs, ours)[0]
    values["ROUGE-L"] = Rouge().compute_score(theirs, ours)[0]
    values["CIDEr"] = Cider().compute_score(theirs, ours)[0]
    return TextScores({name: 100 * float(value) for name, value in values.items()}, () if java else (NO_JAVA,))


def _ptb_tokenise(java: str, texts: Sequence[str]) -> list[str]:
    """pycocoevalcap's own wrapper writes into its installed folder, and a "\\r" shifts all its later lines by one."""
    from pycocoevalcap.tokenizer import ptbtokenizer

    jar = Path(ptbtokenizer.__file__).with_name(ptbtokenizer.STANFORD_CORENLP_3_4_1_JAR)
    command = [java, "-cp", str(jar), "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
    source = "".join(" ".join(text.split()) + "\n" for text in texts)
    run = subprocess.run(command, input=source, capture_output=True, encoding="utf-8", errors="replace", check=False)
    lines = run.stdout.split("\n")[: len(texts)]
    if run.returncode or len(lines) != len(texts):
        raise Vl3dError(f"Java could not run the PTB tokeniser: {run.stderr.strip()[-300:]}")
    return [" ".join(word for word in line.split() if word not in ptbtokenizer.PUNCTUATIONS) for line in lines]


def _plain_tokenise(text: str) -> str:
    return " ".join(re.findall(r"'s\b|\w+(?:[-/.]\w+)*", text.lower()))
