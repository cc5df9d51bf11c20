import pytest
import torch

from networks import assert_same_with_gradients, batch_of
from sentiboard_builtins.models.tree_lstm import TreeLstmModule


@pytest.mark.parametrize("every_node", [False, True])
def test_the_compiled_levels_match_autograd(treebank, every_node):
    torch.manual_seed(0)
    module = TreeLstmModule(6, 11)
    torch.nn.init.normal_(module.b)
    batch = batch_of(treebank.X[:9], every_node)
    vectors = torch.tensor(2 * treebank.X.vectors[batch.words], requires_grad=True)
    inputs = [vectors, *module.parameters()]
    assert_same_with_gradients(module(vectors, batch), module.stock(vectors, batch), inputs)


def test_it_follows_the_papers_equations(treebank):
    module = TreeLstmModule(6, 11)
    trees = treebank.X[:9]
    table = torch.tensor(2 * trees.vectors)

    def state(tree):
        if isinstance(tree[0], str):
            i, o, u = module.leaf(table[trees.vocabulary.index(tree[0])]).chunk(3)
            c = i.sigmoid() * u.tanh()
        else:
            (h_left, c_left), (h_right, c_right) = map(state, tree)
            sums = (torch.cat([h_left, h_right]) @ module.U).view(5, -1) + module.b
            i, f_left, f_right, o, u = sums
            c = i.sigmoid() * u.tanh() + f_left.sigmoid() * c_left + f_right.sigmoid() * c_right
        return o.sigmoid() * c.tanh(), c

    roots = torch.stack([state(tree)[0] for tree in trees.to_nltk()])
    batch = batch_of(trees)
    assert_same_with_gradients(module(table[batch.words], batch), roots, [module.U])
