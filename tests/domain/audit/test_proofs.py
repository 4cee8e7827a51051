from random import Random

import pytest
from pymerkle import InmemoryTree

from bryony_domain.audit import proofs
from bryony_domain.audit.merkle import Frontier, leaf_hash, node_hash

LINES = [b"event %d" % number for number in range(1, 301)]
LEAVES = [leaf_hash(line) for line in LINES]
TREE = proofs.grow(LEAVES)
JUDGE = InmemoryTree.init_from_entries(LINES, algorithm="sha256")


def extends(old, size, proof, old_root, root):
    """RFC 9162, section 2.1.4.2, which walks bits where the code under test walks spans."""
    if old & (old - 1) == 0:
        proof = [old_root, *proof]
    first, second = old - 1, size - 1
    while first & 1:
        first, second = first >> 1, second >> 1
    first_root = second_root = proof[0]
    for node in proof[1:]:
        if second == 0:
            return False
        if first & 1 or first == second:
            first_root, second_root = node_hash(node, first_root), node_hash(node, second_root)
            while first and not first & 1:
                first, second = first >> 1, second >> 1
        else:
            second_root = node_hash(second_root, node)
        first, second = first >> 1, second >> 1
    return (first_root, second_root, second) == (old_root, root, 0)


def pairs():
    random = Random(0)
    small = [(first, size) for size in range(1, 35) for first in range(1, size + 1)]
    return small + [tuple(sorted(random.sample(range(1, 301), 2))) for _ in range(300)]


def test_pymerkle_agrees_on_the_root_at_every_size():
    tree = Frontier()
    assert tree.root() == InmemoryTree(algorithm="sha256").get_root()
    for leaf in LEAVES:
        tree.extend([leaf])
        assert tree.root() == JUDGE.get_root(tree.size)


def test_pymerkle_agrees_on_inclusion_proofs():
    for position, size in pairs():
        proof = proofs.hashes_of(proofs.inclusion_path(position, size), TREE)
        assert proof == JUDGE.prove_inclusion(position, size).path[1:]  # Its path starts with the leaf itself.
        assert proofs.is_included(LEAVES[position - 1], position, size, proof, JUDGE.get_root(size))


def test_consistency_proofs_pass_the_check_of_rfc_9162():
    for old, size in pairs():
        proof = proofs.hashes_of(proofs.consistency_path(old, size), TREE)
        assert extends(old, size, proof, JUDGE.get_root(old), JUDGE.get_root(size)) if old < size else not proof


def test_a_proof_holds_for_one_leaf_in_one_place():
    proof, root = proofs.hashes_of(proofs.inclusion_path(5, 11), TREE), JUDGE.get_root(11)
    assert proofs.is_included(LEAVES[4], 5, 11, proof, root)
    assert not proofs.is_included(LEAVES[5], 5, 11, proof, root)
    assert not proofs.is_included(LEAVES[4], 6, 11, proof, root)
    assert not proofs.is_included(LEAVES[4], 5, 11, proof[:-1], root)
    assert not proofs.is_included(LEAVES[4], 12, 11, proof, root)


def test_a_proof_needs_subtrees_that_grow_with_the_logarithm_of_the_log():
    size = 2**40 - 1
    for path in (proofs.inclusion_path(12345, size), proofs.consistency_path(12345, size)):
        assert sum(len(list(proofs.subtrees(span))) for span in path) <= 2 * 40


def test_there_is_no_proof_beyond_the_log():
    for ask in (lambda: proofs.inclusion_path(0, 5), lambda: proofs.inclusion_path(6, 5)):
        with pytest.raises(ValueError, match="no position"):
            ask()
    with pytest.raises(ValueError, match="cannot extend"):
        proofs.consistency_path(6, 5)
