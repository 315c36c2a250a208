"""Writes reference.json: what PyTorch gives for each local model. Run it where torch and transformers are."""

import json
from pathlib import Path

import torch
import transformers

PAIRS = [
    ("How long do returns take?", "Well. Returns take 30 days."),
    ("Can I pay by cheque?", "We ship by air to Zürich and 東京, for €12.50."),
    ("Sale items cannot be returned.", "You can return sale items."),
    # Longer than the 128 positions that DeBERTa tells apart exactly.
    (
        "Who repairs the stove?",
        " ".join(f"Depot {n} stocks tents." for n in range(45)) + " Our workshop repairs stoves.",
    ),
]
MODELS = {
    "intfloat/e5-small-v2": transformers.AutoModel,
    "cross-encoder/ms-marco-MiniLM-L6-v2": transformers.AutoModelForSequenceClassification,
    "cross-encoder/nli-deberta-v3-small": transformers.AutoModelForSequenceClassification,
    "deepset/tinyroberta-squad2": transformers.AutoModelForQuestionAnswering,
}


def outputs(model, tokenizer, first, second):
    if type(model) is transformers.BertModel:
        states = model(**tokenizer(f"passage: {second}", return_tensors="pt")).last_hidden_state
        return torch.nn.functional.normalize(states.mean(dim=1))[0, :16]
    result = model(**tokenizer(first, second, return_tensors="pt"))
    if "logits" in result:
        return result.logits[0]
    return torch.stack([result.start_logits[0], result.end_logits[0]], dim=1).flatten()[:32]


if __name__ == "__main__":
    reference = {"pairs": PAIRS}
    for name, kind in MODELS.items():
        model, tokenizer = kind.from_pretrained(name).eval(), transformers.AutoTokenizer.from_pretrained(name)
        reference[name] = [[round(x, 5) for x in outputs(model, tokenizer, *pair).tolist()] for pair in PAIRS]
    lines = ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in reference.items())
    Path(__file__).with_name("reference.json").write_text(f"{{\n{lines}\n}}\n")
