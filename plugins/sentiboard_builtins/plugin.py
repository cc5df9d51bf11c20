"""The built-in names. Each is a string, so that nothing heavy is imported until it is used."""

import sentiboard


def _within(package: str, **targets: str) -> dict[str, str]:
    return {name: f"sentiboard_builtins.{package}.{target}" for name, target in targets.items()}


@sentiboard.hookimpl
def sentiboard_datasets() -> dict[str, str]:
    return _within(
        "datasets",
        sst2="sst:sst2",
        sst3="sst:sst3",
        sst5="sst:sst5",
        reviews="reviews:reviews",
        tweets="tweets:tweets",
        nusax="nusax:nusax",
        revised_imdb="revised_imdb:revised_imdb",
        banking77="banking77:banking77",
        toy="toy:toy",
    ) | {"table": "sentiboard.data.readers.table:table"}  # the public `sentiboard.table`


@sentiboard.hookimpl
def sentiboard_featurizers() -> dict[str, str]:
    return _within(
        "featurizers",
        glove="glove:Glove",
        imdb="imdb:Imdb",
        learned="learned:Learned",
        mittens="mittens:Mittens",
        concat="concat:Concat",
        encoder="encoder:Encoder",
        text="text:Text",
        lsa="lsa:Lsa",
        vectors="vectors:Vectors",
        ngrams="ngrams:Ngrams",
    )


@sentiboard.hookimpl
def sentiboard_models() -> dict[str, str]:
    return _within(
        "models",
        majority="majority:Majority",
        logreg="logreg:Logreg",
        nbsvm="nbsvm:Nbsvm",
        sklearn="scikit_learn:sklearn",
        predictions="predictions:Predictions",
        numpy_rnn="numpy_rnn:NumpyRnn",
        numpy_attention="numpy_attention:NumpyAttention",
        numpy_tree="numpy_tree:NumpyTree",
        torch_rnn="torch_rnn:TorchRnn",
        torch_attention="torch_attention:TorchAttention",
        torch_tree="torch_tree:TorchTree",
        tree_lstm="tree_lstm:TreeLstm",
        cnn="cnn:Cnn",
        finetune="finetune:Finetune",
        pretrained="pretrained:ReadyMade",
        prompt="prompt:Prompt",
        chat="chat:Chat",
    )


@sentiboard.hookimpl
def sentiboard_metrics() -> dict[str, str]:
    return _within(
        "metrics",
        macro_f1="macro_f1:macro_f1",
        accuracy="accuracy:accuracy",
        weighted_f1="weighted_f1:weighted_f1",
        macro_recall="macro_recall:macro_recall",
        mcc="mcc:mcc",
        f1="one_class:f1",
        precision="one_class:precision",
        recall="one_class:recall",
        mae="ordinal:mae",
        qwk="ordinal:qwk",
        log_loss="log_loss:log_loss",
        brier="brier:brier",
        ece="ece:ece",
        auc="auc:auc",
    )
