"""The processes that components_table.py times. Each prints JSON, and imports only what it uses."""

import contextlib
import json
import os
import resource
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FILES = 16
MOST_PROPAGATION_ROUNDS = 50


def make(path: str, graph: str, ids: str, size: str) -> None:
    """The rows are in no order, and the ids are 64-bit hashes, or 16 hexadecimal digits of them."""
    pairs = int(size)
    steps = np.random.default_rng(1).permutation(pairs) if graph == "path" else np.arange(0)

    def named(vertices: Any) -> Any:
        hashes = vertices.astype(np.uint64) + np.uint64(1)
        for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
            hashes *= np.uint64(factor)
            hashes ^= hashes >> np.uint64(31)
        if ids == "int64":
            return hashes.view(np.int64)
        digits = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)[hashes.view(np.uint8)]
        buffers = [None, pa.py_buffer(digits)]
        return pa.Array.from_buffers(pa.binary(16), len(hashes), buffers).cast(pa.string())

    def write(file: int) -> None:
        rows = len(range(file, pairs, FILES))
        a, b = np.random.default_rng(file).integers(0, pairs // 2, (2, rows))
        if graph == "clusters":  # as from matching records: groups of up to 8
            b = a // 8 * 8 + b % 8
        elif graph == "hubs":
            b = pairs // 2 // (1 + b)
        elif graph == "path":
            a = steps[file::FILES]
            b = a + 1
        pq.write_table(pa.table({"a": named(a), "b": named(b)}), f"{path}/{file}.parquet")

    Path(path).mkdir()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
        list(threads.map(write, range(FILES)))


def digest_of(clusters: pa.Table) -> int:
    """Whatever the order of the rows."""
    import pandas as pd

    def digest(batch: pa.RecordBatch) -> int:
        columns = [words_of(column) for column in batch.columns]
        mixed = pd.util.hash_array(pd.util.hash_array(columns[0]) + columns[1])
        return int(mixed.sum())

    def words_of(ids: Any) -> Any:
        if pa.types.is_integer(ids.type):
            return ids.to_numpy().astype(np.uint64)
        digits = ids.cast(pa.binary(16))
        halves = np.frombuffer(digits.buffers()[1], np.uint64)[2 * digits.offset :][: 2 * len(ids)]
        return pd.util.hash_array(halves[::2]) + halves[1::2]

    return sum(map(digest, clusters.to_batches(2**20))) % 2**64


def with_surewarp() -> Callable[[str], Any]:
    import surewarp

    return lambda path: surewarp.components_of_table(path, "a", "b")


def with_scipy() -> Callable[[str], Any]:
    import pandas as pd
    import scipy.sparse.csgraph

    def clusters(path: str) -> Any:
        """With pandas' Arrow types, which are its quickest for strings."""
        pairs = pd.read_parquet(path, dtype_backend="pyarrow")
        codes, ids = pd.factorize(pd.concat([pairs.pop("a"), pairs.pop("b")]), sort=True)
        ends = codes.astype(np.int32).reshape(2, -1)
        del codes
        graph = scipy.sparse.coo_matrix((np.ones(ends.shape[1], bool), ends), (len(ids),) * 2)
        count, labels = scipy.sparse.csgraph.connected_components(graph, directed=False)
        lowest = np.empty(count, np.int32)
        lowest[labels[::-1]] = np.arange(len(ids))[::-1]
        return pa.table({"id": ids.array, "component": ids.array.take(lowest[labels])})

    return clusters


def with_splink() -> Callable[[str], Any]:
    import duckdb
    from splink import DuckDBAPI
    from splink.clustering import cluster_pairwise_predictions_at_threshold as cluster

    def clusters(path: str) -> Any:
        database = duckdb.connect()
        database.sql(f"create view pairs as from read_parquet('{path}/*')")
        database.sql("create table ids as select a id from pairs union select b from pairs")
        found = cluster("ids", "pairs", DuckDBAPI(database), "id", "a", "b")
        return pa.table(found.as_duckdbpyrelation().select("id, cluster_id component"))

    return clusters


def on_one_machine(job: Callable[[str], Any], path: str) -> dict[str, float]:
    """Imports are not timed, but their memory counts."""
    start, cpu_start = time.perf_counter(), time.process_time()
    clusters = job(path)
    return {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": time.process_time() - cpu_start,
        "peak_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
        "rows": len(clusters),
        "digest": digest_of(clusters),
    }


def family_usage() -> tuple[float, int]:
    """The CPU seconds and the resident bytes of this process and all that descend from it."""
    stats = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            stats[file.parent.name] = file.read_text().rpartition(")")[2].split()
    family = [str(os.getpid())]
    for member in family:
        family += [process for process, stat in stats.items() if stat[1] == member]
    ticks = sum(int(part) for member in family for part in stats[member][11:15])
    pages = sum(int(stats[member][21]) for member in family)
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE")


@contextlib.contextmanager
def measuring(spark: Any, figures: dict[str, Any]) -> Iterator[None]:
    def shuffled_bytes() -> int:
        context = spark.sparkContext._jsc.sc()
        context.listenerBus().waitUntilEmpty()
        executors = context.statusStore().executorList(True)
        return sum(executors.apply(i).totalShuffleWrite() for i in range(executors.size()))

    def watch_memory() -> None:
        while not ended.wait(0.5):
            figures["peak_bytes"] = max(figures["peak_bytes"], family_usage()[1])

    ended, watcher = threading.Event(), threading.Thread(target=watch_memory, daemon=True)
    bytes_before = shuffled_bytes()
    cpu_start, figures["peak_bytes"] = family_usage()
    start = time.perf_counter()
    watcher.start()
    yield
    figures.update(seconds=time.perf_counter() - start, cpu_seconds=family_usage()[0] - cpu_start)
    ended.set()
    figures["shuffled_bytes"] = shuffled_bytes() - bytes_before


def with_graphframes(pairs: Any) -> Any:
    """Its labels are the smallest ids only for integers, and are left so while it is timed."""
    from graphframes import GraphFrame

    ids = pairs.selectExpr("a id").union(pairs.select("b")).distinct()
    return GraphFrame(ids, pairs.toDF("src", "dst")).connectedComponents()


def with_label_propagation(pairs: Any) -> Any:
    """Only labels that have changed are passed on. None if it has not ended after many rounds."""
    edges = pairs.union(pairs.select("b", "a")).repartition("a").persist()
    labels = edges.selectExpr("a id", "a component", "true changed").distinct()
    for _ in range(MOST_PROPAGATION_ROUNDS):
        offers = edges.join(labels.where("changed").toDF("a", "offer", "changed"), "a")
        best = offers.groupBy("b").agg({"offer": "min"}).toDF("id", "best")
        labels = labels.join(best, "id", "left").selectExpr(
            "id", "least(component, best) component", "coalesce(best < component, false) changed"
        )
        labels = labels.localCheckpoint()
        if labels.where("changed").isEmpty():
            return labels.drop("changed")
    return None


def on_spark(plan: Any) -> list[list[dict[str, Any]]]:
    from spark_cluster import local_cluster
    from surewarp.spark import connected_components

    folder, cores = Path(plan["folder"]), len(os.sched_getaffinity(0))
    settings = {"spark.sql.shuffle.partitions": str(2 * cores), "spark.driver.memory": "4g"}
    if plan["graphframes"]:
        for side in ("driver", "executor"):
            settings[f"spark.{side}.extraClassPath"] = plan["graphframes"]
    peer = with_graphframes if plan["graphframes"] else with_label_propagation
    rounds: list[int] = []

    def ours(pairs: Any) -> Any:
        rounds.clear()
        options = {"rows_per_task": plan["rows_per_task"], "progress": lambda *_: rounds.append(1)}
        return connected_components(pairs, "a", "b", **options)

    def timed(job: Callable[[Any], Any], path: str) -> dict[str, Any]:
        figures: dict[str, Any] = {"digest": None}
        output = str(folder / "clusters")
        with measuring(spark, figures):
            if (clusters := job(spark.read.parquet(path))) is not None:
                clusters.write.parquet(output, mode="overwrite")
        spark.catalog.clearCache()
        if clusters is not None:
            table = pq.read_table(output)
            if job is with_graphframes:
                smallest = table.group_by("component").aggregate([("id", "min")])
                table = table.join(smallest, "component").select(["id", "id_min"])
            figures["digest"] = digest_of(table)
        return figures | {"rounds": len(rounds)}

    executors = plan["executors"]
    each_has = max(1, cores // executors)
    with local_cluster(folder, executors, each_has, plan["megabytes"], settings) as spark:
        spark.sparkContext.setCheckpointDir(str(folder / "checkpoints"))
        timed(ours, plan["warm_up"])
        timed(peer, plan["warm_up"])
        return [
            [timed(job, path) for job in ([ours, peer] if with_peer else [ours])]
            for path, with_peer in plan["cases"]
        ]


def main(job: str, *arguments: str) -> object:
    if job == "make":
        make(*arguments)
        return None
    if job == "spark":
        return on_spark(json.loads(arguments[0]))
    prepare = {"surewarp": with_surewarp, "scipy": with_scipy, "splink": with_splink}[job]
    return on_one_machine(prepare(), arguments[0])


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
