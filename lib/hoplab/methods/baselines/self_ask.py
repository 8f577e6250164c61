"""Self-Ask (Press et al., 2023): ask one follow-up question, look up its answer, and only then ask the next."""

from dataclasses import dataclass

from hoplab.corpus.trace import Answer
from hoplab.index.core import Index
from hoplab.methods.baselines.base import chat_model
from hoplab.methods.baselines.evidence import Evidence, Planner
from hoplab.methods.baselines.followups import Transcript
from hoplab.methods.hiq.operators import Finding
from hoplab.methods.hiq.rules import Rules
from hoplab.models.chat import Chat
from hoplab.models.profiles import Profile
from hoplab.models.shapes import Shape

NEXT = """Work towards the question's answer by asking simple follow-up questions, which will be looked up for you.
Reply with one JSON object. Either "follow_up" is the next one, and "final" is "";
or no more are needed, "follow_up" is "", and "final" is the answer in as few words as will do.

Question: Where was the teacher of Orla Venn born?
{"follow_up": "Who taught Orla Venn?", "final": ""}

Question: Where was the teacher of Orla Venn born?
Follow-up: Who taught Orla Venn?
Answer: Piet Maas
{"follow_up": "Where was Piet Maas born?", "final": ""}

Question: Which is older, Lark Mill or Tern Bridge?
Follow-up: When was Lark Mill built?
Answer: 1790
Follow-up: When was Tern Bridge built?
Answer: 1842
{"follow_up": "", "final": "Lark Mill"}"""


class Turn(Shape):
    follow_up: str
    final: str


@dataclass(frozen=True)
class SelfAsk(Planner):
    follow_ups: int = 4  # at most

    STAND_IN = "rule planner"

    def answer(self, index: Index, question: str, k: int, profile: Profile) -> Answer:
        transcript, chat = Transcript(question, Evidence(self, index, k), profile), chat_model(profile)
        final = (
            self.by_model(chat, transcript) if chat else self.by_rules(question, transcript, self.follow_ups)
        )
        return transcript.close(final)

    def by_model(self, chat: Chat, transcript: Transcript) -> Finding | None:
        """The model sees every answer before it writes the next question. A repeated question ends it."""
        while turn := chat.ask("follow up", NEXT, str(transcript), Turn, 100):
            asked = transcript.findings
            if not turn.follow_up and turn.final:
                return Finding(transcript.question, (), turn.final, all(found.answered for found in asked))
            if len(asked) == self.follow_ups or turn.follow_up in ("", *(found.question for found in asked)):
                break
            transcript.ask(turn.follow_up)
        return None

    def by_rules(self, question: str, transcript: Transcript, allowed: int) -> Finding:
        """Peel off the first step and answer it. Write that answer into the rest, and only then split the rest."""
        rules, before = Rules(), len(transcript.findings)
        history = [*transcript.history, Finding(question)]
        splits = rules.candidates(question, history) if allowed > 1 else []
        split = next((split for split in splits if not rules.verify(question, split, history)), None)
        if not split:
            return transcript.ask(question)
        first = self.by_rules(split.first, transcript, allowed - 1)
        rest = rules.resolve(split.second, first, transcript.history)
        second = self.by_rules(rest, transcript, allowed - (len(transcript.findings) - before))
        return transcript.combine(question, first, second)
