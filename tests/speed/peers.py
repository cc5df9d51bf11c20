"""What a user would write with the usual libraries, on every core and with their defaults."""

import statistics
import sys
import tempfile
from contextlib import redirect_stdout

lazy import pandas as pd
lazy import transformers
lazy from sentence_transformers import SentenceTransformer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.metrics import f1_score

import sentiboard
from measuring import seconds_of
from sentiboard.folders import data_folder

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
EPOCHS = 3  # the default of both sides


def embed_and_regress():
    """Macro-F1 on Banking77."""
    train, test = (pd.read_csv(data_folder() / f"banking77/{n}.csv") for n in ("train", "test"))
    model = SentenceTransformer(MINILM, device="cpu")
    regression = LogisticRegression().fit(model.encode(train.text.tolist()), train.category)
    predicted = regression.predict(model.encode(test.text.tolist()))
    return f1_score(test.category, predicted, average="macro")


def fine_tune(seeds):
    """The mean macro-F1 on English NusaX."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    names = ["negative", "neutral", "positive"]

    def read(split):
        table = pd.read_csv(data_folder() / f"nusax/english/{split}.csv")
        pairs = zip(table.text, table.label, strict=True)
        return [
            {**tokenizer(text, truncation=True), "labels": names.index(name)}
            for text, name in pairs
        ]

    train, dev, test = map(read, ("train", "valid", "test"))
    scores = []
    for seed in range(seeds):
        transformers.set_seed(seed)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            MINILM, num_labels=len(names)
        )
        with tempfile.TemporaryDirectory() as folder:
            arguments = transformers.TrainingArguments(
                folder, num_train_epochs=EPOCHS, eval_strategy="epoch", seed=seed, use_cpu=True
            )
            trainer = transformers.Trainer(
                model, arguments, train_dataset=train, eval_dataset=dev, processing_class=tokenizer
            )
            with redirect_stdout(sys.stderr):  # it prints as it goes
                trainer.train()
                found = trainer.predict(test)
        scores.append(f1_score(found.label_ids, found.predictions.argmax(1), average="macro"))
    return statistics.fmean(scores)


def one_text():
    """The median milliseconds to label one new text: the model called directly, and ours."""
    data = sentiboard.load("nusax")
    ours = sentiboard.fit(f"encoder('{MINILM}') + logreg", "nusax", device="cpu")
    model = SentenceTransformer(MINILM, device="cpu")
    regression = LogisticRegression().fit(model.encode(list(data.dev.texts)), data.dev.labels)

    def directly(texts):
        return regression.predict(model.encode(texts))

    return [
        1000 * statistics.median(seconds_of(predict, [text]) for text in data.test.texts[:100])
        for predict in (directly, ours.predict)
    ]
