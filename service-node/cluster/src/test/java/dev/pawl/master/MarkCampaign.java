package dev.pawl.master;

import static dev.pawl.v1.Status.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.api.Refusal;
import dev.pawl.master.SimulatedMaster.Death;
import dev.pawl.v1.Run;
import dev.pawl.v1.SetVariablesRequest;
import dev.pawl.v1.StartRunRequest;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * One seed of the campaign for high-water marks. A source grows while a random incremental load is started, broken,
 * stopped, started in part, recovered out of order and left for weeks. Then an operator does what the refusals say, and
 * each target must hold each of the source's rows once.
 */
final class MarkCampaign {
    private static final Pattern BLOCKER = Pattern.compile("^run (\\d+) has");
    private static final Pattern MARK_BACK = Pattern.compile("put the mark back \\(.* LAST=(\\d+)\\)");

    private record Row(long id, long run) {}

    /** The ids after the first, up to the second. */
    private record Range(long after, long last) {}

    int refusals;
    /** Overrides every refusal, to show that the checks notice. */
    boolean force;

    private final long seed;
    private final Random random;
    private final Operator operator;
    private final List<String> paths = new ArrayList<>();
    private final Map<String, List<Row>> targets = new HashMap<>();
    private final Map<String, Range> spools = new HashMap<>();
    private final List<String> story = new ArrayList<>();
    private final String workflow;
    private Range stage = new Range(0, 0);
    private long top;

    MarkCampaign(long seed) {
        this.seed = seed;
        random = new Random(new SplittableRandom(seed).nextLong());
        operator = new Operator(new Simulator(seed, 2, 4), Death.NONE);
        operator.cluster.fate = records -> random.nextInt(25) == 0 ? Death.values()[1 + random.nextInt(3)] : Death.NONE;
        workflow = """
                concurrent: %s
                recovery: {suspend-on-error: %s}
                variables:
                  LAST: {type: integer, persistent: %s}
                  FROM: {type: integer}
                  NEW: {type: integer}
                tasks: %s
                """.formatted(
                random.nextInt(3) == 0, random.nextInt(5) == 0, random.nextBoolean() ? "true" : "task", tasks());
    }

    /** Runs the seeds from the first argument up to the second. */
    public static void main(String[] arguments) {
        long refusals = LongStream.range(Long.parseLong(arguments[0]), Long.parseLong(arguments[1]))
                .map(seed -> new MarkCampaign(seed).run().refusals)
                .sum();
        System.out.println("Seeds " + arguments[0] + " to " + arguments[1] + ": " + refusals
                + " refusals, no row repeated or skipped");
    }

    MarkCampaign run() {
        try {
            operator.deploy(workflow);
            operator.work.onBegin = operator.work.onBegin.andThen(this::spool);
            operator.work.onLoaded = this::load;
            for (int i = 2 + random.nextInt(6); i > 0; i--) {
                top += 1 + random.nextInt(3);
                disturb();
            }
            settle();
            targets.forEach(
                    (name, rows) -> assertThat(rows.stream().map(Row::id).sorted())
                            .as("a mark neither repeats nor skips rows: %s", name)
                            .containsExactlyElementsOf(
                                    LongStream.rangeClosed(1, top).boxed().toList()));
            return this;
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError(
                    "seed " + seed + ": " + e.getMessage() + "\n" + workflow + String.join("\n", story), e);
        }
    }

    /** The ways in which people write an incremental load, with commands between the steps. */
    private String tasks() {
        String set = "set: {LAST: SELECT max(id) FROM s}, ";
        String look = session("set: {NEW: SELECT max(id) FROM s}, ", "", "file: top.csv");
        List<List<String>> steps = switch (random.nextInt(4)) {
            case 0 -> List.of(List.of("load", session(set, "id > $$LAST", "connection: db, table: a")));
            case 1 ->
                List.of(
                        List.of("stage", session(set, "id > $$LAST", "connection: db, table: stage, truncate: true")),
                        List.of("unstage", session("", "", "connection: db, table: a")));
            case 2 ->
                List.of(
                        List.of("look", look),
                        List.of("upto1", session("", "id > $$LAST AND id <= $$NEW", "connection: db, table: a")),
                        List.of("upto2", session("", "id > $$LAST AND id <= $$NEW", "file: b.csv, append: true")),
                        List.of("move", "assign: {LAST: $$NEW}"));
            default ->
                List.of(
                        List.of("look", look),
                        List.of("move", "assign: {FROM: $$LAST, LAST: $$NEW}"),
                        List.of("window", session("", "id > $$FROM AND id <= $$LAST", "connection: db, table: a")));
        };
        List<String> tasks = new ArrayList<>();
        List<String> names = new ArrayList<>();
        for (List<String> step : steps) {
            chain(tasks, names, step.get(0), step.get(1));
            if (random.nextBoolean()) {
                chain(tasks, names, "after_" + step.get(0), "command: x");
            }
        }
        return tasks.stream().collect(Collectors.joining(",\n  ", "{\n  ", "}"));
    }

    private void chain(List<String> tasks, List<String> names, String name, String body) {
        boolean wrapped = random.nextInt(4) == 0;
        String path = wrapped ? name + "." + name : name;
        tasks.add(name + ": {" + (names.isEmpty() ? "" : "after: " + names.get(names.size() - 1) + ", ")
                + (random.nextInt(5) == 0 ? "fail-parent: false, " : "")
                + (wrapped ? "worklet: {tasks: {" + name + ": {" + body + "}}}" : body) + "}");
        names.add(name);
        paths.add(path);
        if (name.matches("load|unstage|upto.|window")) {
            targets.put(name, new ArrayList<>());
        }
        if (body.contains("set:")) {
            operator.work.sets.put(
                    path,
                    dispatch -> Binding.newBuilder()
                            .setName(name.equals("look") ? "NEW" : "LAST")
                            .setType("integer")
                            .setText(String.valueOf(spooled(dispatch).last()))
                            .build());
        }
    }

    private static String session(String set, String filter, String target) {
        return "session: {sources: {s: {file: in.csv}}, " + set + "targets: [{" + target + ", sql: FROM s"
                + (filter.isEmpty() ? "" : " WHERE " + filter) + "}]}";
    }

    private void spool(Dispatch dispatch) {
        if (dispatch.getWork().hasSession() && !operator.work.unreadable.contains(dispatch.getTask())) {
            spools.putIfAbsent(
                    dispatch.getWork().getSession().getLoadId(),
                    switch (name(dispatch)) {
                        case "unstage" -> stage;
                        case "upto1", "upto2" -> new Range(value(dispatch, "LAST"), value(dispatch, "NEW"));
                        case "window" -> new Range(value(dispatch, "FROM"), value(dispatch, "LAST"));
                        default -> new Range(value(dispatch, "LAST"), top);
                    });
        }
    }

    private void load(Dispatch dispatch) {
        Range range = spooled(dispatch);
        if (name(dispatch).equals("stage")) {
            stage = range;
        } else if (targets.containsKey(name(dispatch))) {
            story.add("  run " + dispatch.getRunId() + " " + name(dispatch) + " " + range);
            LongStream.rangeClosed(range.after() + 1, range.last())
                    .forEach(id -> targets.get(name(dispatch)).add(new Row(id, dispatch.getRunId())));
        }
    }

    private Range spooled(Dispatch dispatch) {
        return spools.get(dispatch.getWork().getSession().getLoadId());
    }

    private static String name(Dispatch dispatch) {
        return dispatch.getTask().replaceFirst(".*\\.", "");
    }

    private static long value(Dispatch dispatch, String name) {
        return dispatch.getBindingsList().stream()
                .filter(binding -> binding.getName().equals(name))
                .mapToLong(binding -> Long.parseLong(binding.getText()))
                .findFirst()
                .orElseThrow();
    }

    private void disturb() {
        mend();
        if (random.nextInt(3) > 0) {
            String path = paths.get(random.nextInt(paths.size()));
            boolean early = random.nextBoolean();
            (early ? operator.work.unreadable : operator.work.failing).add(path);
            story.add("break " + path + (early ? " before it spools" : ""));
        }
        List<Run> kept = operator.runs().stream().filter(Run::getRecoverable).toList();
        int action = random.nextInt(8);
        if (action < 2 && !kept.isEmpty()) {
            long id = kept.get(random.nextInt(kept.size())).getId();
            attempt("recover " + id, () -> operator.beginRecovery(id, request -> request.setForce(force)));
        } else if (action == 2) {
            story.add("three weeks pass");
            operator.cluster.setClock(operator.cluster.clock().plus(Duration.ofDays(21)));
            operator.idle();
        } else if (action == 3) {
            // To load what is staged once more is what such a start asks for.
            String from = paths.get(random.nextInt(paths.size()))
                    .replaceFirst(".*stage$|.*window|after_move.*", paths.get(0));
            start("from " + from, request -> request.setFromTask(from.startsWith("after_stage") ? "" : from));
        } else {
            start("", request -> {});
            operator.cluster.runFor(Duration.ofMillis(random.nextInt(150)));
            long id = operator.runs().stream().mapToLong(Run::getId).max().orElse(0);
            if (action == 4) {
                start("beside it", request -> {});
            } else if (action == 5) {
                attempt("end " + id, () -> operator.end(random.nextBoolean() ? "StopRun" : "AbortRun", id, ""));
            }
        }
        operator.runs()
                .forEach(run -> story.add(
                        "  " + run.getId() + " " + operator.await(run.getId()).getStatus()));
    }

    private void mend() {
        operator.work.failing.clear();
        operator.work.unreadable.clear();
    }

    private String start(String how, Consumer<StartRunRequest.Builder> options) {
        return attempt("start " + how, () -> operator.start(options.andThen(request -> request.setForce(force))));
    }

    /** Gives the refusal, or nothing. */
    private String attempt(String what, Runnable call) {
        story.add(what);
        try {
            call.run();
            return "";
        } catch (Refusal refusal) {
            refusals++;
            story.add("  refused: " + refusal.getMessage());
            return refusal.getMessage();
        }
    }

    private void settle() {
        mend();
        for (int tries = 0; tries < 20; tries++) {
            String refusal = start("at last", request -> {});
            if (refusal.isEmpty()) {
                assertThat(operator.await(operator.runs().get(0).getId()).getStatus())
                        .isEqualTo(SUCCEEDED);
                return;
            }
            Matcher blocker = BLOCKER.matcher(refusal.replaceFirst(".* while its (run \\d+) is", "$1 has"));
            assertThat(blocker.find()).as("a refusal names a run").isTrue();
            long id = Long.parseLong(blocker.group(1));
            if (!refusal.contains("pawl recover")
                    || random.nextInt(4) == 0 && refusal.contains("remove its rows")
                    || !attempt("recover " + id, () -> operator.recover(operator.status(id)))
                            .isEmpty()) {
                giveUp(id, refusal);
            }
        }
        throw new AssertionError("the refusals lead nowhere");
    }

    private void giveUp(long id, String refusal) {
        story.add("remove the rows of " + id + ", and discard it");
        targets.values().forEach(rows -> rows.removeIf(row -> row.run() == id));
        operator.discard(id);
        MARK_BACK
                .matcher(refusal)
                .results()
                .forEach(back -> operator.call(
                        "SetVariables",
                        SetVariablesRequest.newBuilder()
                                .setWorkflow(Operator.WORKFLOW)
                                .setRequestId(operator.newId())
                                .putValues("LAST", back.group(1))));
    }
}
