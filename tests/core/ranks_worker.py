"""One rank of test_ranks.py: run every scenario, and print what each gave."""

import datetime
import json
import sys
import warnings

import torch.distributed as distributed
from torch.utils.data import DistributedSampler

import snellen
from tests.core import lengths
from tests.detection.test_evaluator import batched, verdict, without_ids

IMAGES = 7


def fed(rows, noisy=False, **options):
    *_, targets, outputs = batched(images=IMAGES)
    evaluator = snellen.detection.Evaluator(**options)
    for place, row in enumerate(rows):
        is_padding = place * distributed.get_world_size() + distributed.get_rank() >= IMAGES
        noise = {"scores": -outputs[row]["scores"]} if is_padding and noisy else {}
        evaluator.update([targets[row]], [outputs[row] | noise])
    return evaluator


def scenarios(rank, ranks):
    *_, targets, outputs = batched(images=IMAGES)
    everything = range(IMAGES)
    sampled = list(DistributedSampler(everything, shuffle=True))

    def twice():
        evaluator = fed(sampled)
        evaluator.compute()
        return evaluator.compute()

    def one_image_each(**ids):
        evaluator = snellen.detection.Evaluator()
        evaluator.update(without_ids([targets[rank]]), without_ids([outputs[rank]]), **ids)
        return evaluator.compute()

    def failing():
        evaluator = fed(sampled)
        if rank == 1:
            evaluator._task.measure = lambda batches: 1 / 0
        return evaluator.compute()

    def another_task():
        evaluator = lengths.Evaluator()
        evaluator.update(sampled, [0] * len(sampled), ids=sampled)
        return evaluator.compute()

    pair = distributed.new_group([0, 1])
    return {
        "padded": lambda: fed(sampled).compute(),
        "padded with other predictions": lambda: fed(sampled, noisy=True).compute(),
        "twice": twice,
        "uneven": lambda: fed(
            everything[1:] if rank == 0 else everything[:1] if rank == 1 else ()
        ).compute(),
        "all on the last": lambda: fed(everything if rank == ranks - 1 else ()).compute(),
        "alone": lambda: fed(everything).compute(gather=False) if rank == 0 else None,
        "group": lambda: fed(everything[rank::2]).compute(group=pair),
        "nothing": lambda: fed(()).compute(),
        "no ids": one_image_each,
        "clashing ids": lambda: one_image_each(ids=[0]),
        "unlike": lambda: fed(sampled, class_agnostic=rank == 1).compute(),
        "failing": failing,
        "another task": another_task,
    }


def main(store, rank, ranks):
    warnings.simplefilter("ignore")
    timeout = datetime.timedelta(seconds=60)
    distributed.init_process_group("gloo", store, timeout, world_size=ranks, rank=rank)
    outcomes = {}
    for name, run in scenarios(rank, ranks).items():
        try:
            outcomes[name] = None if (result := run()) is None else verdict(result)
        except snellen.InputError as error:
            outcomes[name] = str(error)
    distributed.barrier()
    distributed.destroy_process_group()
    print(json.dumps(outcomes))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
