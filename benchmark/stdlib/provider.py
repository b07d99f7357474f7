"""An Inspect provider for both models: the built-in one cannot load T5."""

# Inspect's base class and decorators are untyped where it is not installed.
# mypy: allow-subclassing-any, allow-untyped-decorators

import threading
from typing import Any

import anyio
import torch
import transformers
from inspect_ai.model import (
    ChatMessage,
    GenerateConfig,
    ModelAPI,
    ModelOutput,
    ModelUsage,
    modelapi,
)

REPOSITORIES = {
    "SmolLM2-135M-Instruct": (
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    ),
    "flan-t5-base": ("google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2"),
}
# Left to itself, the chat model restates the question before it answers.
CHAT_PREFILL = 'The answer is "'


class LocalModel(ModelAPI):
    def __init__(
        self,
        model_name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        config: GenerateConfig | None = None,
    ) -> None:
        super().__init__(model_name, base_url, api_key, [], config or GenerateConfig())
        # Loading here keeps it out of every sample's latency and time limit.
        repository, revision = REPOSITORIES[model_name]
        settings = transformers.AutoConfig.from_pretrained(
            repository, revision=revision
        )
        self.chat = not settings.is_encoder_decoder
        loader: Any = (
            transformers.AutoModelForCausalLM
            if self.chat
            else transformers.AutoModelForSeq2SeqLM
        )
        self.network = loader.from_pretrained(
            repository, revision=revision, dtype=torch.bfloat16
        )
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
            repository, revision=revision
        )
        # Sampling draws on one global generator, so calls must not overlap.
        self.lock = threading.Lock()

    async def generate(
        self,
        input: list[ChatMessage],
        tools: object,
        tool_choice: object,
        config: GenerateConfig,
    ) -> ModelOutput:
        # A thread leaves the event loop free to enforce the time limit.
        abandoned = threading.Event()
        try:
            return await anyio.to_thread.run_sync(
                self.complete, input[-1].text, config, abandoned, abandon_on_cancel=True
            )
        finally:
            abandoned.set()

    def complete(
        self, prompt: str, config: GenerateConfig, abandoned: threading.Event
    ) -> ModelOutput:
        if self.chat:
            turns = [{"role": "user", "content": prompt}]
            prompt = self.tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True
            )
            prompt += CHAT_PREFILL
        encoded = self.tokenizer(prompt, return_tensors="pt")
        read = encoded["input_ids"].shape[1]
        with self.lock:
            torch.set_num_threads(1)
            torch.manual_seed(config.seed)
            sequence = self.network.generate(
                **encoded,
                do_sample=True,
                temperature=config.temperature,
                top_k=config.top_k,
                max_new_tokens=config.max_tokens,
                stopping_criteria=[lambda *_args, **_kwargs: abandoned.is_set()],
            )[0]
        # A decoder echoes the prompt; T5 echoes only its start token.
        written = sequence[read if self.chat else 1 :]
        finished = written[-1].item() == self.tokenizer.eos_token_id
        output = ModelOutput.from_content(
            model=self.model_name,
            content=self.tokenizer.decode(written, skip_special_tokens=True),
            stop_reason="stop" if finished else "max_tokens",
        )
        output.usage = ModelUsage(
            input_tokens=read,
            output_tokens=len(written),
            total_tokens=read + len(written),
        )
        return output


@modelapi(name="local")
def local() -> type[ModelAPI]:
    return LocalModel
