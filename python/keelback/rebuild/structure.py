"""Turns a graph of blocks into nested statements, after Ramsey's "Beyond Relooper".

A block with one way in is written where it is jumped to. Any other is written after its immediate
dominator, or after the outermost loop, `try` or `with` that holds the dominator but not the block,
so that reaching it is always a matter of leaving something.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass, replace

from keelback.rebuild import syntax
from keelback.rebuild.graph import Block, Guard, reverse_postorder
from keelback.rebuild.instructions import Unsupported

_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


@dataclass(eq=False)
class Region:
    """A loop, or else the blocks under `guard` that `head` dominates."""

    head: Block
    blocks: set[Block]
    guard: Guard | None = None


@dataclass(frozen=True)
class Context:
    # Where control goes when the statements end.
    following: Block | None = None
    continues: Block | None = None
    breaks: Block | None = None
    labelled: frozenset[Block] = frozenset()


def statements(entry: Block) -> list[ast.stmt]:
    return _Structurer(entry).sequence(entry, Context())


class _Structurer:
    def __init__(self, entry: Block) -> None:
        order = reverse_postorder(entry)
        self.number = {block: index for index, block in enumerate(order)}
        self.sources: dict[Block, list[Block]] = defaultdict(list)
        for block in order:
            for target in block.targets():
                self.sources[target].append(block)
        self.dominator: dict[Block, Block] = {}
        # The regions that start at each block, outermost first, and all those around it.
        self.opened: dict[Block, list[Region]] = {}
        around: dict[Block, list[Region]] = {}
        self.after: dict[Block | Region, list[Block]] = defaultdict(list)
        self.placed: set[Block] = set()
        self.labels: set[Block] = set()
        for block in order:
            forward = [s for s in self.sources[block] if self.number[s] < self.number[block]]
            outer: list[Region] = []
            if forward:
                outer = self.place(block, forward, around)
            self.opened[block] = self.regions_at(block, outer)
            around[block] = outer + self.opened[block]

    def place(
        self, block: Block, forward: list[Block], around: dict[Block, list[Region]]
    ) -> list[Region]:
        """Decides where a block is written, and gives the regions that it is then in."""
        dominator = forward[0]
        for other in forward[1:]:
            while other is not dominator:
                if self.number[other] > self.number[dominator]:
                    other = self.dominator[other]
                else:
                    dominator = self.dominator[dominator]
        self.dominator[block] = dominator
        regions = around[dominator]
        depth = next((i for i, region in enumerate(regions) if block not in region.blocks), None)
        if depth is not None or len(forward) > 1:
            self.after[dominator if depth is None else regions[depth]].append(block)
            self.placed.add(block)
        return regions[:depth]

    def regions_at(self, block: Block, outer: list[Region]) -> list[Region]:
        entered = {region.guard for region in outer}
        regions = [
            Region(block, {other for other in self.number if guard in other.guards()}, guard)
            for guard in block.guards()
            if guard not in entered
        ]
        pending = [s for s in self.sources[block] if self.number[s] >= self.number[block]]
        if pending or block.loop:
            loop = Region(block, {block})
            while pending:
                if (member := pending.pop()) not in loop.blocks:
                    loop.blocks.add(member)
                    pending.extend(self.sources[member])
            regions.insert(sum(loop.blocks <= region.blocks for region in regions), loop)
        return regions

    def sequence(self, block: Block, context: Context, depth: int = 0) -> list[ast.stmt]:
        """A block and all that it dominates, from its `depth`th region inwards."""
        written: list[ast.stmt] = []
        while True:
            opened = self.opened[block]
            region = opened[depth] if depth < len(opened) else None
            later = self.after[region or block]
            contexts = [
                replace(context, following=target, labelled=context.labelled.union(later[index:]))
                for index, target in enumerate(later)
            ]
            inner = contexts[0] if later else context
            part = self.region(region, inner, depth) if region else self.plain(block, inner)
            for target, outer in zip(later, contexts[1:], strict=False):
                part = self.labelled(part, target) + self.sequence(target, outer)
            if not later:
                return written + part
            written += self.labelled(part, later[-1])
            block, depth = later[-1], 0

    def region(self, region: Region, context: Context, depth: int) -> list[ast.stmt]:
        head, guard = region.head, region.guard
        statement: ast.stmt
        if guard is None:
            return self.loop(head, context, depth)
        if guard.manager and guard.may_catch():
            # Only an exception that the manager suppresses reaches the end of the statement.
            body = _filled(self.sequence(head, replace(context, following=None), depth + 1))
            statement = _at(ast.With([guard.manager.item], body), head)
            return [statement, *self.jump(guard.block, context)]
        body = _filled(self.sequence(head, context, depth + 1))
        if guard.manager:
            statement = ast.With([guard.manager.item], body)
        else:
            caught = [
                syntax.assign(guard.exception, ast.Name("__caught")),
                *self.jump(guard.block, context),
            ]
            handler = ast.ExceptHandler(syntax.builtin("BaseException"), "__caught", caught)
            statement = ast.Try(body, [handler], [], [])
        return [_at(statement, head)]

    def loop(self, head: Block, context: Context, depth: int) -> list[ast.stmt]:
        inside = Context(head, head, context.following, context.labelled | {head})
        if head.loop is None:
            body = self.labelled(self.sequence(head, inside, depth + 1), head)
            return [_at(ast.While(ast.Constant(True), _filled(body), []), head)]
        first, exhausted = head.successors
        later = self.after[head]
        if later and later != [first]:
            raise Unsupported("a loop with an unusual shape")
        self.placed -= set(later)
        body = _filled(self.labelled(self.jump(first, inside), head))
        return [_at(ast.For(*head.loop, body, self.jump(exhausted, context)), head)]

    def plain(self, block: Block, context: Context) -> list[ast.stmt]:
        arms = [self.jump(successor, context) for successor in block.successors]
        if block.test is None:
            return block.statements + (arms[0] if arms else [])
        test, (then, otherwise) = block.test, arms
        if not then or (_jumps(otherwise) and (not _jumps(then) or len(otherwise) < len(then))):
            test, then, otherwise = syntax.negate(test), otherwise, then
        if _jumps(then):
            return [*block.statements, _at(ast.If(test, then, []), block), *otherwise]
        return [*block.statements, _at(ast.If(test, _filled(then), otherwise), block)]

    def jump(self, target: Block, context: Context) -> list[ast.stmt]:
        if target is context.following:
            return []
        if target is context.continues:
            return [ast.Continue()]
        if target is context.breaks:
            return [ast.Break()]
        if target in context.labelled:
            self.labels.add(target)
            return [ast.Expr(self.label(syntax.LEAVE, target))]
        if target in self.placed:
            raise Unsupported("jumps that do not nest")
        self.placed.add(target)
        return self.sequence(target, context)

    def labelled(self, body: list[ast.stmt], target: Block) -> list[ast.stmt]:
        if target not in self.labels:
            return body
        self.labels.remove(target)
        return [ast.With([ast.withitem(self.label(syntax.BLOCK, target))], body)]

    def label(self, function: str, target: Block) -> ast.expr:
        return syntax.call(ast.Name(function), ast.Constant(self.number[target]))


def _jumps(body: list[ast.stmt]) -> bool:
    match body:
        case [*_, ast.Expr(ast.Call(ast.Name(syntax.LEAVE)))]:
            return True
    return bool(body) and isinstance(body[-1], _JUMPS)


def _filled(body: list[ast.stmt]) -> list[ast.stmt]:
    return body or [ast.Pass()]


def _at(statement: ast.stmt, block: Block) -> ast.stmt:
    statement.lineno = block.line or 1
    return statement
