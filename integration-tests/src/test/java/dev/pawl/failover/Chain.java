package dev.pawl.failover;

import static dev.pawl.harness.TestCluster.await;

import dev.pawl.harness.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;

/** A folder whose workflow is A and then B. Each leaves a line when it begins, and A lasts until it is let go. */
record Chain(TestCluster cluster, String folder) {
    /** @param node where A must run; empty for anywhere */
    static Chain deploy(TestCluster cluster, String node) {
        Chain chain = new Chain(cluster, "chain-" + UUID.randomUUID());
        cluster.deploy(chain.folder(), Map.of("wf.yaml", """
                workflow: wf
                concurrent: true
                tasks:
                  A:
                    resources: [%s]
                    command: |
                      echo "attempt $PAWL_ATTEMPT of A"
                      echo "A $PAWL_NODE" >> trace
                      until [ -e go ]; do sleep 0.1; done
                  B: {after: [A], command: echo "B $PAWL_NODE" >> trace}
                """.formatted(node)));
        return chain;
    }

    String workflow() {
        return folder + "/wf";
    }

    /** Waits for the given execution, counted from 1, and names its node. */
    String awaitExecution(int number) {
        return await("execution " + number)
                .until(this::lines, lines -> lines.size() >= number)
                .get(number - 1)
                .substring(2);
    }

    void letGo() throws IOException {
        Files.createFile(cluster.workDirectory(folder).resolve("go"));
    }

    /** The tasks that began, in order, as in "AAB". */
    String executions() throws IOException {
        return lines().stream().map(line -> line.substring(0, 1)).collect(Collectors.joining());
    }

    private List<String> lines() throws IOException {
        Path trace = cluster.workDirectory(folder).resolve("trace");
        return Files.exists(trace) ? Files.readAllLines(trace) : List.of();
    }
}
