"""Transformers with random weights, which cost as much as trained ones and need no download."""

from pathlib import Path

import sentiboard


def write_transformer(folder, layers, hidden, dataset="toy"):
    """A BERT whose vocabulary is the dataset's words. 12 layers of 768 are those of BERT-base."""
    import transformers

    words = sorted({word.lower() for word in sentiboard.load(dataset).train.corpus.vocabulary})
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    config = transformers.BertConfig(
        vocab_size=len(words),
        num_hidden_layers=layers,
        hidden_size=hidden,
        intermediate_size=4 * hidden,
        num_attention_heads=hidden // 64,
    )
    transformers.BertModel(config).save_pretrained(folder)
    Path(folder, "vocab.txt").write_text("\n".join(words), encoding="utf-8")
    return str(folder)
