"""Loading an open chat model, and turning a prompt into the tokens that it reads."""

from typing import Any

from citebench.core.hub import choose_device, import_transformers, loading


def load_chat_tokenizer(name: str) -> Any:
    with loading("model", name, "--model"):
        return import_transformers().AutoTokenizer.from_pretrained(name)


def load_chat_model(name: str, device: str | None, **options: Any) -> Any:
    """`options` go to `from_pretrained`."""
    import torch

    where = choose_device(device)
    # Most CPUs only emulate half precision, several times slower.
    dtype = torch.float32 if where.type == "cpu" else "auto"
    with loading("model", name, "--model"):
        loader = import_transformers().AutoModelForCausalLM
        return loader.from_pretrained(name, dtype=dtype, **options).to(where).eval()


def chat_text(tokenizer: Any, prompt: str) -> str:
    """The prompt as one user message in the model's template, up to where the reply starts."""
    if not tokenizer.chat_template:
        return f"{tokenizer.bos_token or ''}{prompt}"
    message = {"role": "user", "content": prompt}
    return str(tokenizer.apply_chat_template([message], tokenize=False, add_generation_prompt=True))


def chat_tokens(tokenizer: Any, prompt: str) -> list[int]:
    return list(tokenizer(chat_text(tokenizer, prompt), add_special_tokens=False)["input_ids"])
