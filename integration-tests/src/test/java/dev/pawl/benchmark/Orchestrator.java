package dev.pawl.benchmark;

/** Something that runs the orchestration workloads, each of whose tasks is {@code sh -c true}. */
interface Orchestrator extends AutoCloseable {
    int SLOTS = 16;

    enum Workload {
        /** One run of 100 tasks in a row. */
        CHAIN(100, 100),
        /** One run of 1,000 tasks with no links. */
        PARALLEL(1000, 1000),
        /** 500 runs of three tasks in a row, from 16 clients. */
        RUNS(500, 1500);

        final int size;
        final int tasks;

        Workload(int size, int tasks) {
            this.size = size;
            this.tasks = tasks;
        }
    }

    /** Gives the seconds that it took, having checked that every task ran once and succeeded. */
    double run(Workload workload) throws Exception;

    @Override
    void close();
}
