"""The three steps of 3UR-LLM's Figure 3: caption views, write pairs from the captions, check them against the views."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vl3d_ros import Turn
from vl3d_training.data_engine import prompts
from vl3d_training.data_engine.chat import ChatModel
from vl3d_training.data_engine.journal import Journal
from vl3d_training.data_engine.views import View
from vl3d_training.datasets.formats import PairRow

TASKS = ("question", "dialogue", "dense_caption", "scene_caption")
DIALOGUE_TURNS = 3
# More would overflow the 4,096 tokens that Vicuna reads.
VIEWS_PER_SCENE_CAPTION = 16


@dataclass(frozen=True)
class Pair:
    """`support` is the image model's belief in the answer, and `kept` whether the pair passed the check."""

    task: str
    views: tuple[View, ...]
    question: str
    answer: str
    history: tuple[Turn, ...] = ()
    support: float = 0.0
    kept: bool = False

    @property
    def scene(self) -> str:
        return self.views[0].scene

    @property
    def dialogue(self) -> tuple[Turn, ...]:
        return (*self.history, Turn(self.question, self.answer))


class DataEngine:
    """Only one of the two models is in memory at a time."""

    def __init__(self, viewer: ChatModel, writer: ChatModel, journal: Journal, threshold: float = 0.5) -> None:
        self.viewer, self.writer, self.journal, self.threshold = viewer, writer, journal, threshold

    def run(self, views: Sequence[View]) -> list[Pair]:
        """Every distinct pair that was written, whether or not it passed."""
        replies = self.journal.write("Captioning", self.viewer, [prompts.caption(view) for view in views], 100)
        captions = {view: text for view, reply in zip(views, replies, strict=True) if (text := _whole(reply, 6))}
        self.viewer.unload()
        questions = self._questions(captions)
        drafts = questions + self._dialogues(captions, questions) + self._dense(captions) + self._scenes(captions)
        self.writer.unload()
        return self._checked(drafts)

    def record(self, pair: Pair) -> PairRow:
        """The pair as `vl3d prepare` reads it."""
        return {
            "format_version": 1,
            "scene_id": pair.scene,
            "task": pair.task,
            "question": pair.question,
            "answers": [pair.answer],
            "history": [vars(turn) for turn in pair.history],
            "views": [view.name for view in pair.views],
            "support": round(pair.support, 3),
            "model_labelled": {"image_model": self.viewer.name, "language_model": self.writer.name},
        }

    def _questions(self, captions: dict[View, str]) -> list[Pair]:
        plans = [(view, topic, ()) for view in captions for topic in prompts.TOPICS]
        return self._exchange("question", captions, plans)

    def _dialogues(self, captions: dict[View, str], questions: Sequence[Pair]) -> list[Pair]:
        """One for each view, which goes on from its first question."""
        last = list({pair.views: pair for pair in reversed(questions)}.values())[::-1]
        turns: list[Pair] = []
        for topic in list(prompts.TOPICS)[1:DIALOGUE_TURNS]:
            last = self._exchange("dialogue", captions, [(pair.views[0], topic, pair.dialogue) for pair in last])
            turns += last
        return turns

    def _exchange(
        self, task: str, captions: dict[View, str], plans: Sequence[tuple[View, str, tuple[Turn, ...]]]
    ) -> list[Pair]:
        """A question and its answer for each view, topic and history."""
        requests = [
            prompts.follow_up(captions[view], topic, history) if history else prompts.question(captions[view], topic)
            for view, topic, history in plans
        ]
        replies = self.journal.write(f"Asking ({task})", self.writer, requests, 20)
        asked = [
            (*plan, text) for plan, reply in zip(plans, replies, strict=True) if (text := _whole(reply))[-1:] == "?"
        ]
        requests = [prompts.answer(captions[view], topic, text) for view, topic, _, text in asked]
        answers = map(_whole, self.journal.write(f"Answering ({task})", self.writer, requests, 40))
        return [
            Pair(task, (view,), text, answer, history)
            for (view, _, history, text), answer in zip(asked, answers, strict=True)
            if answer and not answer.endswith("?")
        ]

    def _dense(self, captions: dict[View, str]) -> list[Pair]:
        requests = [prompts.main_object(caption) for caption in captions.values()]
        named = []
        for view, reply in zip(captions, self.journal.write("Picking objects", self.writer, requests, 8), strict=True):
            name = re.sub(r"^(the|an?) ", "", re.split(r"[.,\n]", reply.lower())[0].strip())
            if name and name in captions[view].lower() and len(name.split()) <= 3:
                named.append((view, name))
        requests = [prompts.dense_caption(captions[view], name) for view, name in named]
        replies = self.journal.write("Describing objects", self.writer, requests, 70)
        return [
            Pair("dense_caption", (view,), prompts.dense_question(name), text)
            for (view, name), reply in zip(named, replies, strict=True)
            if (text := _whole(reply, 3))
        ]

    def _scenes(self, captions: dict[View, str]) -> list[Pair]:
        scenes: dict[str, list[View]] = defaultdict(list)
        for view in captions:
            scenes[view.scene].append(view)
        groups = []
        for views in scenes.values():
            count = -(-len(views) // VIEWS_PER_SCENE_CAPTION)
            groups += [tuple(views[start::count]) for start in range(count)]
        requests = [prompts.scene_caption([captions[view] for view in views]) for views in groups]
        replies = self.journal.write("Describing rooms", self.writer, requests, 120)
        return [
            Pair("scene_caption", views, prompts.SCENE_QUESTION, text)
            for views, reply in zip(groups, replies, strict=True)
            if (text := _whole(reply, 5))
        ]

    def _checked(self, drafts: Sequence[Pair]) -> list[Pair]:
        """Each sentence of an answer must be true of one of its views. A caption loses the sentences that are not."""
        requests = {
            (pair, sentence, view): prompts.check(view, sentence, "" if "caption" in pair.task else pair.question)
            for pair in drafts
            for sentence in _sentences(pair.answer)
            for view in pair.views
        }
        belief = dict(zip(requests, self.journal.agree("Checking", self.viewer, list(requests.values())), strict=True))
        sound: set[tuple[tuple[View, ...], tuple[Turn, ...]]] = set()
        pairs: dict[tuple[str, tuple[Turn, ...]], Pair] = {}
        for draft in drafts:
            scores = {text: max(belief[draft, text, view] for view in draft.views) for text in _sentences(draft.answer)}
            passed = {text: score for text, score in scores.items() if score >= self.threshold}
            kept = bool(passed) and (not draft.history or (draft.views, draft.history) in sound)
            pair = replace(
                draft, answer=" ".join(passed or scores), support=min((passed or scores).values()), kept=kept
            )
            if kept:
                sound.add((pair.views, pair.dialogue))
            twin = pairs.setdefault((pair.scene, pair.dialogue), pair)
            if kept and not twin.kept:
                pairs[pair.scene, pair.dialogue] = pair
        return list(pairs.values())


def _sentences(text: str) -> list[str]:
    return list(dict.fromkeys(re.split(r"(?<=[.?!])\s+", " ".join(text.split()))))


def _whole(reply: str, most: int = 1) -> str:
    """The first few distinct sentences, without one that the token limit cut off."""
    return " ".join([text for text in _sentences(reply) if re.search(r"[^\W\d].*[.?!]$", text)][:most])
