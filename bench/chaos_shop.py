"""The chaos run's catalogue: three stand-in engines that take over from each other, and a tier with all four steps."""

from collections import Counter, defaultdict

from tests.standins.llm import Llm
from tests.standins.runpod import KEY, RunPod
from tests.support.books import rot13
from tests.support.waiting import eventually

_CATALOGUE = """
[engines]
gpu = {{ kind = "runpod", url = "{gpu.url}", api_key_env = "OCTAVO_RUNPOD_API_KEY" }}
spare = {{ kind = "runpod", url = "{spare.url}", api_key_env = "OCTAVO_RUNPOD_API_KEY" }}
llm = {{ kind = "openai", url = "{llm.url}", model = "stand-in", window = 8 }}

[tiers.standard]
price = 10
translate = ["gpu", "spare"]

[tiers.publish]
price = 30
read = ["llm", "spare"]
translate = ["gpu", "llm"]
edit = ["llm", "spare"]
check = ["spare", "gpu"]
"""
_EDIT = " Raqr."
_DOUBTED_PAGE = 3


class Shop:
    def __init__(self, folder):
        self._gpus = {name: RunPod(workers=32, latency=0.25) for name in ("gpu", "spare")}
        self._llm = Llm()
        self._llm.latency = lambda body: 0.1
        for engine in (*self._gpus.values(), self._llm):
            engine.steps.edit = lambda paragraph: paragraph + _EDIT
            engine.steps.doubt = lambda source, _: "Lost." if f" {_DOUBTED_PAGE}: " in source else None
        (path := folder / "catalogue.toml").write_text(_CATALOGUE.format(**self._gpus, llm=self._llm))
        self.settings = {"OCTAVO_CATALOGUE": str(path), "OCTAVO_RUNPOD_API_KEY": KEY}

    def break_one(self, random):
        """Gives the engine's name, and the function that mends it."""
        name, mode = random.choice(("gpu", "gpu", "spare", "llm")), random.choice((503, 401, "throttled"))
        if name == "llm":

            def refuse(body):
                self._llm.requests.pop()  # it did no work, so the next call is no repeat
                return 429 if mode == "throttled" else mode, "Not now."

            self._llm.refuse = refuse
            return name, lambda: setattr(self._llm, "refuse", lambda body: None)
        self._gpus[name].mode = mode
        return name, lambda: setattr(self._gpus[name], "mode", "ok")

    def wait_until_up(self, stack):
        troubled = "SELECT FROM pipeline.engines_view WHERE state <> 'up'"
        eventually(lambda: not stack.sql(troubled), "the engines to be found up", 120)

    def check(self, book):
        """Every step was done to every page, once, and no fault cost it an attempt."""
        publish = book.tier == "publish"
        expected = [rot13(paragraph) + _EDIT * publish for paragraph in book.paragraphs]
        assert book.download() == ("\n\n".join(expected) + "\n").encode(), book.id
        for page in book.pages:
            flags = ["doubtful_meaning"] * (publish and page["number"] == _DOUBTED_PAGE)
            found = page["attempts"], sorted(set(page["flags"]) - {"doubtful_language"})
            assert found == (0, flags), (book.id, page["number"], found)

    def count_calls(self, books):
        """The steps that these books needed; the calls that repeated one at the same engine, and at another."""
        sent = defaultdict(Counter)
        for name, engine in self._gpus.items():
            for job in list(engine.jobs.values()):
                sent[job.task, job.input["segments"][0]][name] += 1
        for task in ("read", "translate", "edit"):
            for page in self._llm.pages(task):
                sent[task, page["segments"]["1"]]["llm"] += 1
        marks = {book.mark for book in books}
        second_tries = tuple(book.on_page(_DOUBTED_PAGE) for book in books if book.tier == "publish")
        ours = [it for (_, text), it in sent.items() if text[:12] in marks and not text.startswith(second_tries)]
        return len(ours), sum(it.total() - len(it) for it in ours), sum(len(it) - 1 for it in ours)
