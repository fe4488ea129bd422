"""Group sentences by meaning, and list each group's most typical members.

pip install huggingface_hub onnxruntime "tokenizers>=1"
python examples/sentences.py [FILE] [-k 5]

The first run downloads the model, 90 MB, from Hugging Face.
"""

import argparse
from pathlib import Path

import numpy as np

from kentron import KMeans

MODEL = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers/all-MiniLM-L6-v2 as ONNX, which needs no PyTorch.

# Made-up messages to a shop, on five subjects in turn.
SENTENCES = [
    "My parcel was due on Monday and still has not arrived.",
    "I was charged twice for the same purchase.",
    "I forgot my password and cannot sign in.",
    "The jacket is too tight across the shoulders.",
    "The battery runs flat within an hour.",
    "Tracking says delivered, but there is no package at my door.",
    "Why is there an extra fee on my credit card statement?",
    "The login page keeps rejecting my username.",
    "Do these trousers come in a longer leg?",
    "It will not charge, whichever cable I plug in.",
    "The courier left the box at the wrong address.",
    "Please refund the payment to my bank.",
    "My account is locked after too many attempts.",
    "The shirt shrank and the sleeves no longer fit.",
    "The device gets hot and switches itself off.",
    "How long does shipping to Norway take?",
    "The invoice shows a higher price than I agreed to pay.",
    "The verification code for logging in never reaches my email.",
    "Should I take a medium or a large in this sweater?",
    "The power light blinks, but the screen stays dark.",
    "Can the delivery be moved to Saturday morning?",
    "You billed me for a subscription that I had cancelled.",
    "How do I turn on two-factor authentication?",
    "The dress is loose at the waist, so I need a smaller size.",
    "Since the firmware update, the speaker does not turn on.",
]


def embed(sentences: list[str]) -> np.ndarray:
    """A vector for each sentence: the sum of its tokens' vectors. Cosine distance needs no common length."""
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    network = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    vectors = []
    for sentence in sentences:
        encoding = tokenizer.encode(sentence)
        ids, mask = np.array([[encoding.ids], [encoding.attention_mask]], np.int64)
        tokens = network.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        vectors.append(tokens[mask == 1].sum(axis=0))
    return np.vstack(vectors)


def groups_of(sentences: list[str], vectors: np.ndarray, k: int) -> list[list[tuple[float, str]]]:
    """The groups, largest first. Each lists its sentences with their cosines to its center, highest first."""
    model = KMeans(k, metric="cosine", random_state=0).fit(vectors)
    cosines = 1 - model.transform(vectors).min(axis=1)
    groups: list[list[tuple[float, str]]] = [[] for _ in range(k)]
    for row in np.argsort(-cosines):
        groups[model.labels_[row]].append((cosines[row], sentences[row]))
    return sorted(groups, key=len, reverse=True)


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Group sentences by meaning.")
    parser.add_argument("file", nargs="?", type=Path, help="UTF-8 text, a sentence a line; by default, 25 samples")
    parser.add_argument("-k", type=int, default=5, help="the number of groups")
    options = parser.parse_args(arguments)
    try:
        lines = options.file.read_text(encoding="utf-8-sig").splitlines() if options.file else SENTENCES
    except (OSError, UnicodeDecodeError) as error:
        parser.error(f"Cannot read {options.file} as UTF-8 text: {error}")
    sentences = [line.strip() for line in lines if line.strip()]
    if not 1 <= options.k <= len(sentences):
        parser.error(f"-k must be from 1 to the number of sentences, {len(sentences)}.")
    try:
        vectors = embed(sentences)
    except ModuleNotFoundError as error:
        parser.error(f'{error}. Run: pip install huggingface_hub onnxruntime "tokenizers>=1"')

    for number, group in enumerate(groups_of(sentences, vectors, options.k), start=1):
        print(f"Group {number}: {len(group)} of {len(sentences)} sentences")
        for cosine, sentence in group[:3]:
            print(f"  {cosine:.2f}  {sentence!r}")


if __name__ == "__main__":
    main()
