"""A few questions, and an untrained encoder small enough to learn them in seconds."""

import json
import re

import torch
from transformers import AutoConfig, AutoModelForMaskedLM, BertTokenizer

PASSAGES = {
    "Marta kept the lighthouse for thirty years. Her ship sailed to Lisbon.": {
        "Who kept the lighthouse?": "Marta",
        "How long did she keep it?": "thirty years",
        "Where did her ship sail?": "Lisbon",
        "What broke?": "",
    },
    "Samuel bakes bread in Bristol. The old oven broke before Christmas.": {
        "Who bakes bread?": "Samuel",
        "What broke?": "The old oven",
        "When did it break?": "before Christmas",
        "Where did her ship sail?": "",
    },
}


def write_squad(path):
    paragraphs = [
        {
            "context": passage,
            "qas": [
                {
                    "id": f"{passage[:5]} {question}",
                    "question": question,
                    "answers": [{"text": key, "answer_start": passage.index(key)}] if key else [],
                }
                for question, key in questions.items()
            ],
        }
        for passage, questions in PASSAGES.items()
    ]
    path.write_text(json.dumps({"data": [{"title": "Tales", "paragraphs": paragraphs}]}))
    return path


def write_backbone(folder, kind="bert"):
    words = set(re.findall(r"\w+|[.?]", json.dumps(PASSAGES).lower())) - {"lighthouse"}
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "light", "##house", *sorted(words)]
    BertTokenizer(vocab={token: id for id, token in enumerate(tokens)}).save_pretrained(folder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = AutoConfig.for_model(
        kind, vocab_size=len(tokens), pad_token_id=0, num_hidden_layers=2, **sizes
    )
    AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return folder
