"""Kernels that study a few leads, each through its own baskets alone.

The neighbours of lead number `n` are the rows `firsts[n]:firsts[n + 1]`, and a neighbour's slot is its
place among them. The lead visits each of its baskets: visits `visits[n]:visits[n + 1]`.
Visit `v` finds the slots `slots[ends[v]:ends[v + 1]]`. Sums run in basket order, so they come out the
same however the leads are divided among threads and machines.
"""

import numpy as np
from numpy.typing import NDArray

from mining.compiled import kernel, step

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float64]

TOP_SELLERS = 20
DIRECTNESS_ROUNDS = 2
LONGER_NEIGHBOURS = 60  # longer rules are made of a lead's strongest neighbours
LONGER_COUNT = 4
LONGER_SIGMAS = 2.0  # by which a longer rule's count must pass what its sub-rule predicts
LONGER_DOUBT = 5.0
TWO_ITEM_RULES = 24
THREE_ITEM_SEEDS = 3
RULES_A_SEED = 2
LONGER_RULES = TWO_ITEM_RULES + THREE_ITEM_SEEDS * RULES_A_SEED


@kernel
def list_holders(starts: Longs, codes: Ints, first_lead: int, cursor: Longs, holders: Ints) -> None:
    """Write the baskets of item `first_lead + n` from `holders[cursor[n]]` on, oldest first."""
    for basket in range(len(starts) - 1):
        for line in range(starts[basket], starts[basket + 1]):
            n = codes[line] - first_lead
            if 0 <= n < len(cursor):
                holders[cursor[n]] = basket
                cursor[n] += 1


@kernel
def copy_visits(codes: Ints, sources: Longs, ends: Longs, copied: Ints) -> None:
    """Put the visited baskets side by side, so that a large history is read at random only once."""
    for visit in range(len(sources)):
        shift = sources[visit] - ends[visit]
        for line in range(ends[visit], ends[visit + 1]):
            copied[np.uint64(line)] = codes[np.uint64(line + shift)]


@step
def _keep_best(merits: Floats, kept: Ints, size: int, room: int, merit: float, entry: int) -> int:
    """Insert into a list of at most `room`, by falling merit and then rising entry; return its size."""
    if size == room and merit < merits[size - 1]:
        return size
    place = size
    while place and (merits[place - 1] < merit or (merits[place - 1] == merit and kept[place - 1] > entry)):
        merits[place], kept[place] = merits[place - 1], kept[place - 1]
        place -= 1
    merits[place], kept[place] = merit, entry
    return min(size + 1, room)


@kernel
def choose_neighbours(
    ends: Longs,
    codes: Ints,
    weights: Floats,
    leads: Ints,
    visits: Longs,
    item_counts: Longs,
    basket_count: int,
    min_count: int,
    appeal: Floats,
    doubt: float,
    room: Longs,
    firsts: Longs,
    neighbours: Ints,
    scratch: tuple[Ints, Floats, Ints, Floats],
) -> None:
    """Each lead's `room` strongest consequents among those with lift above 1, strongest first."""
    count, weight, met, merits = scratch  # zeros, each longer than the catalogue
    for n in range(len(leads)):
        met_count = size = 0
        for visit in range(visits[n], visits[n + 1]):
            for line in range(ends[visit], ends[visit + 1]):
                code = np.uint32(codes[np.uint64(line)])
                met[np.uint64(met_count)] = code
                met_count += count[code] == 0
                count[code] += 1
                weight[code] += weights[visit]
        kept = neighbours[firsts[n] :]
        for place in range(met_count):
            item = met[place]
            both, both_weight = count[item], weight[item]
            count[item], weight[item] = 0, 0.0
            if both < min_count or item == leads[n]:
                continue
            if both * basket_count > item_counts[leads[n]] * item_counts[item]:
                merit = both_weight * appeal[item] * (both / (both + doubt))
                size = _keep_best(merits, kept, size, room[n], merit, item)
        firsts[n + 1] = firsts[n] + size


@kernel
def find_slots(
    visits: Longs,
    firsts: Longs,
    ends: Longs,
    codes: Ints,
    neighbours: Ints,
    slot_of: Ints,
    top_sellers: Longs,
) -> None:
    """Cut the visits' codes down, in place, to the slots of neighbours; and count the top sellers met."""
    start = end = 0
    for n in range(len(visits) - 1):
        for row in range(firsts[n], firsts[n + 1]):
            slot_of[neighbours[row]] = row - firsts[n]
        met = 0
        for visit in range(visits[n], visits[n + 1]):
            for line in range(start, ends[visit + 1]):
                code = np.uint32(codes[np.uint64(line)])
                slot = codes[np.uint64(end)] = slot_of[code]
                end += slot >= 0
                met += int(code < TOP_SELLERS)
            start, ends[visit + 1] = ends[visit + 1], end
        top_sellers[n] = met
        for row in range(firsts[n], firsts[n + 1]):
            slot_of[neighbours[row]] = -1


@kernel
def add_weights(
    visits: Longs, firsts: Longs, ends: Longs, slots: Ints, weights: Floats, sums: Floats
) -> None:
    """For each neighbour, the weight of the visits that found it."""
    for n in range(len(visits) - 1):
        total = sums[firsts[n] :]
        for visit in range(visits[n], visits[n + 1]):
            for place in range(ends[visit], ends[visit + 1]):
                total[np.uint32(slots[place])] += weights[visit]


@kernel
def share_credit(
    visits: Longs,
    firsts: Longs,
    ends: Longs,
    slots: Ints,
    weights: Floats,
    chance: Floats,
    claims: Floats,
    credits: Floats,
) -> None:
    """Divide each sale of a lead between chance and the neighbours present, in proportion to their claims."""
    for n in range(len(visits) - 1):
        claim, credit = claims[firsts[n] :], credits[firsts[n] :]
        for visit in range(visits[n], visits[n + 1]):
            claimed = chance[n]
            for place in range(ends[visit], ends[visit + 1]):
                claimed += claim[np.uint32(slots[place])]
            share = weights[visit] / claimed
            for place in range(ends[visit], ends[visit + 1]):
                slot = np.uint32(slots[place])
                credit[slot] += share * claim[slot]


@step
def _tally(
    ends: Longs,
    slots: Ints,
    weights: Floats,
    within: int,
    partner: Ints,
    size: int,
    present: Ints,
    table: Floats,
) -> None:
    """Over the visits that found slot `within` (all, if -1): the count and weight of each two slots.

    Only partners have rows. Slot `size` stands for the lead, which every visit finds.
    """
    for a in range(size + 1):
        if partner[a]:
            for b in range(size + 1):
                table[a, b, 0] = table[a, b, 1] = 0.0
    for visit in range(len(weights)):
        found, inside = 0, within < 0
        for place in range(ends[visit], ends[visit + 1]):
            present[found] = slots[place]
            found += slots[place] < size
            inside |= slots[place] == within
        if inside:
            present[found] = size
            for a in range(found + 1):
                if partner[present[a]]:
                    row = table[present[a]]
                    for b in range(found + 1):
                        row[np.uint32(present[b]), 0] += 1.0
                        row[np.uint32(present[b]), 1] += weights[visit]


@step
def _merit(table: Floats, wider: Floats, size: int, a: int, b: int) -> float:
    """What it is worth to add slot `a` to the antecedent of slot `b`; 0 if chance could explain it."""
    count, held = table[a, b, 0], table[a, size, 0]
    usual = max(table[size, b, 0] / table[size, size, 0], wider[b, 0] / wider[size, 0])
    excess = count - held * usual
    if excess <= 0 or excess**2 < LONGER_SIGMAS**2 * held * usual * (1 - usual):
        return 0.0
    usual = max(table[size, b, 1] / table[size, size, 1], wider[b, 1] / wider[size, 1])
    confidence = (table[a, b, 1] + LONGER_DOUBT * usual) / (table[a, size, 1] + LONGER_DOUBT)
    return float(table[a, b, 1] * np.log(confidence / usual) * np.sqrt(confidence))


def longer_scratch() -> tuple[Floats, Ints, Ints, Floats, Ints]:
    side, room = LONGER_NEIGHBOURS + 1, TWO_ITEM_RULES + 1
    slots = np.zeros(side, np.int32), np.zeros(side + 1, np.int32)
    return np.zeros((2, side, side, 2)), *slots, np.zeros(room), np.zeros((2, room), np.int32)


@kernel
def find_longer_rules(
    leads: Ints,
    visits: Longs,
    firsts: Longs,
    ends: Longs,
    slots: Ints,
    weights: Floats,
    neighbours: Ints,
    min_count: int,
    seeds: int,
    found: Floats,
    scratch: tuple[Floats, Ints, Ints, Floats, Ints],
) -> int:
    """Write the best rules {lead, a} -> b, and {lead, seed, a} -> b for the first few `a` of those.

    A row of `found` is the neighbour rows of seed (or -1), a and b, then the count and weight of the
    rule and of its antecedent. A partner, such as `a`, is a neighbour that sells more than the lead.
    """
    tables, partner, present, merits, kept = scratch
    side, total = len(partner), 0
    for n in range(len(leads)):
        size = min(firsts[n + 1] - firsts[n], LONGER_NEIGHBOURS)
        for slot in range(size):
            partner[slot] = neighbours[firsts[n] + slot] < leads[n]
        partner[size] = 1
        own_ends, own_weights = ends[visits[n] : visits[n + 1] + 1], weights[visits[n] : visits[n + 1]]
        seed, next_rule, two_item_rules = -1, 0, 0
        for turn in range(seeds + 1):
            level = min(turn, 1)
            table, best, chosen = tables[level], kept[level], 0
            room = RULES_A_SEED if turn else TWO_ITEM_RULES
            _tally(own_ends, slots, own_weights, seed, partner, size, present, table)
            for a in range(size):
                if partner[a] and table[a, size, 0] >= min_count:
                    wider = tables[0, a if turn else size]
                    for b in range(size):
                        if a != b and table[a, b, 0] >= min_count:
                            merit = _merit(table, wider, size, a, b)
                            if merit > 0:
                                chosen = _keep_best(merits, best, chosen, room, merit, a * side + b)
            for place in range(chosen):
                a, b = best[place] // side, best[place] % side
                found[total, 0] = firsts[n] + seed if turn else -1
                found[total, 1], found[total, 2] = firsts[n] + a, firsts[n] + b
                found[total, 3], found[total, 4] = table[a, b, 0], table[a, b, 1]
                found[total, 5], found[total, 6] = table[a, size, 0], table[a, size, 1]
                total += 1
            if not turn:
                two_item_rules = chosen
            while next_rule < two_item_rules and not partner[kept[0, next_rule] // side]:
                next_rule += 1
            if next_rule == two_item_rules:
                break
            seed = kept[0, next_rule] // side
            partner[seed] = 0  # so that no antecedent is reached from two seeds
    return total
