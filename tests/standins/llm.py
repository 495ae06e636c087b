"""A stand-in OpenAI-compatible server, and RunPod's stock vLLM worker in front of it. It translates by ROT13."""

import asyncio
import json
import re
import uuid

from aiohttp import web

from tests.standins.server import Server
from tests.standins.steps import Steps
from tests.support.books import rot13


def as_json(segments):
    return json.dumps({"segments": {str(number): text for number, text in enumerate(segments, 1)}}, ensure_ascii=False)


def completion(content, finish_reason="stop"):
    message = {"role": "assistant", "content": content}
    return {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def error(message):
    return {"error": {"message": message, "type": "invalid_request_error"}}


GARBLES = {
    None: lambda done, _: completion(as_json(done)),
    "chatter": lambda done, _: completion(f"<think>Hm, {{}}.</think>Sure!\n```json\n{as_json(done)}\n```\nEnjoy!"),
    "no_tags": lambda done, _: completion(as_json(re.sub(r"</?m\d+/?>", "", text) for text in done)),
    "one_short": lambda done, _: completion(as_json(done[:-1])),
    "cut_off": lambda done, _: completion(as_json(done)[:-9], "length"),
    "loop": lambda done, _: completion(as_json(text + " naq fb ba" * 50 for text in done)),
    "empty": lambda done, _: completion(as_json("" for _ in done)),
    "echo": lambda _, sources: completion(as_json(sources)),
}


class Llm(Server):
    """Use it in a `with`, and set its attributes at any time."""

    def __init__(self):
        self.requests = []
        self._jobs = {}
        self.reset()
        super().__init__()
        self.url, self.runpod_url = f"{self.origin}/v1", f"{self.origin}/v2/vllm"

    def reset(self):
        self.requests.clear()
        self.models = ["stand-in"]
        self.key = None
        self.translate = rot13
        self.garble = None
        self.formats = {"json_schema", "json_object"}
        self.unsupported = set()
        self.context_characters = 1_000_000
        self.refuse = lambda body: None
        """Gives a status and a message, or a status and the whole body, for a request that is to fail."""
        self.steps = Steps()
        self.thinking_tokens = 0
        self.most_tokens = 1_000_000
        self.latency = lambda body: 0
        self.slots = asyncio.Semaphore(1000)
        """With one, requests are answered in turn, as by Ollama."""
        self.shared_cache = 1000
        """How many requests fit at once, as in llama.cpp. Those beyond get a 500."""
        self._open = 0

    def pages(self, task="translate"):
        """What each request for this step held, with its instructions under "system"."""
        asked = (body["messages"] for body in list(self.requests) if len(body.get("messages", ())) == 2)
        pages = (json.loads(user["content"]) | {"system": system["content"]} for system, user in asked)
        return [page for page in pages if _task(page["system"], page) == task]

    def chat(self, body):
        self.requests.append(body)
        if refusal := self.refuse(body):
            return refusal[0], error(refusal[1]) if isinstance(refusal[1], str) else refusal[1]
        if body.get("model", self.models[0]) not in self.models:
            return 404, error(f"The model `{body['model']}` does not exist.")
        for name in self.unsupported & body.keys():
            instead = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
            return 400, error(f"Unsupported parameter: '{name}' is not supported with this model.{instead}")
        cap = body.get("max_tokens") or body.get("max_completion_tokens") or self.most_tokens
        if cap > self.most_tokens:
            return 400, error(f"Invalid max_tokens value, the valid range of max_tokens is [1, {self.most_tokens}]")
        if "response_format" in body and body["response_format"]["type"] not in self.formats:
            return 400, error("Invalid request.")
        if "prompt" in body:
            return 200, {
                "choices": [{"text": self.translate(body["prompt"].partition("\n")[2]), "finish_reason": "stop"}]
            }
        if len(body["messages"]) == 1:  # a translation-only model's template, whose first line asks
            return 200, completion(self.translate(body["messages"][0]["content"].partition("\n")[2]))
        system, user = (message["content"] for message in body["messages"])
        page = json.loads(user)
        sources = list(page["segments"].values())
        if sum(map(len, sources)) > self.context_characters:
            return 400, error("This model's maximum context length is 4096 tokens.")
        if self.thinking_tokens >= cap:
            return 200, completion("", "length") | _usage(system, user, cap, cap)
        if (task := _task(system, page)) == "translate":
            answer = GARBLES[self.garble]([self.translate(text) for text in sources], sources)
        else:
            output = self.steps.answer(task, sources, list(page.get("draft", {}).values()))
            answer = completion(as_json(output["segments"]) if task == "edit" else json.dumps(output))
        return 200, answer | _usage(system, user, len(user) // 4 + self.thinking_tokens, self.thinking_tokens)

    def route(self, method, path, key, body):
        if self.key and key != f"Bearer {self.key}":
            return 401, error("Incorrect API key provided.")
        match method, path.strip("/").split("/"):
            case "GET", ["v1", "models"]:
                return 200, {"object": "list", "data": [{"id": model} for model in self.models]}
            case "POST", ["v1", "chat", "completions"] | ["v1", "completions"]:
                return self.chat(body)
            case "POST", ["v2", "vllm", "run"]:
                return 200, {"id": self._job(body["input"]), "status": "IN_QUEUE"}
            case "POST", ["v2", "vllm", "runsync"]:
                return 200, self._jobs[self._job(body["input"])]
            case _, ["v2", "vllm", "status" | "cancel", job] if job in self._jobs:
                return 200, self._jobs[job]
            case "GET", ["v2", "vllm", "health"]:
                return 200, {"jobs": {"inProgress": 0, "inQueue": 0}, "workers": {"idle": 1, "ready": 1, "running": 0}}
        return 404, error("Not found.")

    def _job(self, given):
        routed = given.get("openai_route") == "/v1/chat/completions"
        status, answer = self.chat(given["openai_input"]) if routed else (404, error("Not found."))
        job = {"id": str(uuid.uuid4()), "delayTime": 1, "executionTime": 1}
        if status == 200:
            job |= {"status": "COMPLETED", "output": [answer]}
        else:
            job |= {"status": "FAILED", "error": f"vLLM returned HTTP {status}: {json.dumps(answer)}"}
        self._jobs[job["id"]] = job
        return job["id"]

    async def _serve(self, request):
        body = json.loads(await request.content.read() or "{}")
        self._open += 1
        try:
            if self._open > self.shared_cache:
                return web.json_response(error("Context size has been exceeded."), status=500)
            if body and (seconds := self.latency(body)):
                async with self.slots:
                    await asyncio.sleep(seconds)
        finally:
            self._open -= 1
        status, answer = self.route(request.method, request.path, request.headers.get("Authorization"), body)
        return web.json_response(answer, status=status)


def _task(system, page):
    if "draft" in page:
        return "check" if '"doubts"' in system else "edit"
    return "read" if '"summary"' in system else "translate"


def _usage(system, user, output, reasoning):
    """Four characters make a token, and the system message is always cached."""
    return {
        "usage": {
            "prompt_tokens": len(system) // 4 + len(user) // 4,
            "prompt_tokens_details": {"cached_tokens": len(system) // 4},
            "completion_tokens": output,
            "completion_tokens_details": {"reasoning_tokens": reasoning},
        }
    }
