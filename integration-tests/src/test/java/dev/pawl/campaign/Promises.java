package dev.pawl.campaign;

import static dev.pawl.v1.Status.FAILED;
import static dev.pawl.v1.Status.SUCCEEDED;
import static dev.pawl.v1.Status.TERMINATED;

import dev.pawl.campaign.FaultInjector.Fault;
import dev.pawl.campaign.Traffic.Told;
import dev.pawl.client.PawlClient;
import dev.pawl.harness.TestDatabase;
import dev.pawl.v1.Attempt;
import dev.pawl.v1.ListRunsRequest;
import dev.pawl.v1.Run;
import dev.pawl.v1.Task;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Checks the promises against what the clients were told, what the commands wrote and what the targets hold. */
final class Promises {
    /** How long after a fault has been mended the master may still be acting on it. */
    private static final Duration AFTERMATH = Duration.ofSeconds(20);

    private final PawlClient client;
    private final Traffic traffic;
    private final TestDatabase database;
    private final List<Fault> faults;
    private final Map<Long, Run> runs = new TreeMap<>();
    private final List<String> broken = new ArrayList<>();

    Promises(PawlClient client, Traffic traffic, TestDatabase database, List<Fault> faults) {
        this.client = client;
        this.traffic = traffic;
        this.database = database;
        this.faults = faults;
        ListRunsRequest.Builder page = ListRunsRequest.newBuilder().setLimit(1000);
        for (List<Run> some = client.listRuns(page.build()).getRunsList();
                !some.isEmpty();
                some = client.listRuns(page.build()).getRunsList()) {
            some.forEach(run -> runs.put(run.getId(), client.getRun(run.getId())));
            page.setBeforeId(some.get(some.size() - 1).getId());
        }
    }

    /** Each breach, in words. */
    List<String> check() throws IOException {
        requestsMakeOneRunEach();
        successesNeverRunAgain();
        rowsLandOnce();
        traffic.partner().faults(traffic.runsOf("partner")).forEach(fault -> breach(7, fault));
        traffic.lines("overlaps").forEach(command -> breach(4, "two attempts ran side by side: " + command));
        healthyNodesAreNotInterrupted();
        waitingClientsGetTheTruth();
        return broken;
    }

    String summary() {
        return "%d runs (%d of partner), %d attempts lost and recovered, %d messages, %d epochs"
                .formatted(
                        runs.size(),
                        traffic.runsOf("partner").size(),
                        runs.values().stream()
                                .flatMap(run -> run.getTasksList().stream())
                                .flatMap(task -> task.getAttemptsList().stream())
                                .filter(attempt -> attempt.getStatus() == TERMINATED)
                                .count(),
                        traffic.messages(),
                        client.getCluster().getEpoch());
    }

    private void requestsMakeOneRunEach() {
        for (Told told : traffic.told()) {
            long again = client.startRun(Traffic.request(told.workflow(), told.requestId()))
                    .getId();
            if (again != told.runId()) {
                breach(1, told + " now gives run " + again);
            }
        }
        // Each run of partner calls one other.
        if (runs.size() != traffic.told().size() + traffic.runsOf("partner").size()) {
            breach(1, traffic.told().size() + " requests made " + runs.size() + " runs");
        }
    }

    /** Every execution is an attempt that the run knows, and none comes after a success. */
    private void successesNeverRunAgain() throws IOException {
        Set<String> known = new HashSet<>();
        forEachAttempt((run, task) -> attempt -> {
            known.add(run.getId() + " " + task.getPath() + " " + attempt.getNumber() + " " + attempt.getNode());
            if (attempt.getStatus() == SUCCEEDED && attempt.getNumber() < task.getAttemptsCount()) {
                breach(2, task.getPath() + " of run " + run.getId() + " ran after it had succeeded");
            }
        });
        traffic.lines("trace").stream()
                .filter(line -> !known.remove(line))
                .forEach(line -> breach(2, "an execution is no attempt of its own: " + line));
    }

    private void rowsLandOnce() {
        Set<String> expected = traffic.runsOf("load").stream()
                .map(run -> run + "|" + Traffic.ROWS + "|" + Traffic.ROWS)
                .collect(Collectors.toCollection(TreeSet::new));
        database.rows("SELECT run, count(*), count(DISTINCT id) FROM facts GROUP BY run").stream()
                .filter(found -> !expected.remove(found))
                .forEach(found -> breach(3, "run, rows and distinct rows: " + found));
        expected.forEach(missing -> breach(3, "no such load: " + missing));
        String numbers = database.value("SELECT count(*), count(DISTINCT n) FROM numbers");
        if (!numbers.equals(traffic.messages() + "|" + traffic.messages())) {
            breach(3, traffic.messages() + " messages gave rows and distinct rows " + numbers);
        }
    }

    private void healthyNodesAreNotInterrupted() {
        forEachAttempt((run, task) -> attempt -> {
            Instant end = Instant.ofEpochSecond(
                    attempt.getEndTime().getSeconds(), attempt.getEndTime().getNanos());
            boolean explained = faults.stream()
                    .anyMatch(fault -> !end.isBefore(fault.from())
                            && end.isBefore(fault.until().plus(AFTERMATH))
                            && (fault.nodes().contains(attempt.getNode())
                                    || (fault.kind() == FaultInjector.Kind.FILL_STORAGE
                                            && Set.of("session", "sql").contains(task.getType()))));
            if (attempt.getStatus() == TERMINATED && !explained) {
                breach(
                        5,
                        task.getPath() + " of run " + run.getId() + " was interrupted on " + attempt.getNode() + " at "
                                + end + ": " + attempt.getError());
            }
        });
    }

    private void waitingClientsGetTheTruth() {
        for (Told told : traffic.told()) {
            Run run = runs.getOrDefault(told.runId(), Run.getDefaultInstance());
            if (told.status() != run.getStatus()
                    || told.status() != (told.workflow().equals("doomed") ? FAILED : SUCCEEDED)) {
                breach(6, told + ", and the run is " + run.getStatus() + ": " + run.getError());
            }
        }
    }

    private void forEachAttempt(BiFunction<Run, Task, Consumer<Attempt>> check) {
        runs.values()
                .forEach(run -> run.getTasksList()
                        .forEach(task -> task.getAttemptsList().forEach(check.apply(run, task))));
    }

    private void breach(int promise, String what) {
        broken.add("promise " + promise + ": " + what);
    }
}
