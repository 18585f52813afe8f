package dev.pawl.engine;

import static dev.pawl.v1.Status.SUCCEEDED;

import com.google.common.base.Ascii;
import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import dev.pawl.api.Refusal;
import dev.pawl.v1.Reason;
import dev.pawl.wire.AwaitedDay;
import dev.pawl.wire.SucceededDays;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;

/** The days that runs are for, and on which of them each workflow has succeeded. A day's latest run decides. */
record RunDates(DecisionLog decisions) {
    private static final int MOST_STRETCHES = 2000;

    static LocalDate of(LiveRun run) {
        String date = run.state().getRunDate();
        return date.isEmpty()
                ? dayOf(run.root().getStartMillis(), ZoneId.of(run.state().getZone()))
                : LocalDate.parse(date);
    }

    static LocalDate dayOf(long millis, ZoneId zone) {
        return LocalDate.ofInstant(Instant.ofEpochMilli(millis), zone);
    }

    /** A day that a user typed. */
    static LocalDate parse(String text) {
        try {
            if (text.matches("\\d{4}-\\d\\d-\\d\\d")) {
                return LocalDate.parse(text);
            }
        } catch (DateTimeException e) {
            throw new Refusal(Reason.BAD_REQUEST, "there is no day " + text);
        }
        throw new Refusal(
                Reason.BAD_REQUEST,
                "\"" + Ascii.truncate(text, 40, "...") + "\" is not a day; write it like 2027-01-31");
    }

    boolean hasSucceeded(AwaitedDay day) {
        return days(key(day.getWorkflow(), Optional.of(day.getInstance()).filter(name -> !name.isEmpty())))
                .contains((long) day.getDay());
    }

    /** On a day with several fire times, each needs a run of its own. */
    boolean hasSucceeded(State.Instance instance, FireTimes times, long fire) {
        SucceededDays.Builder key = key(instance.workflow(), Optional.of(instance.name()));
        return times.firesOftenOn(times.dayOf(fire))
                ? days(key.setByFireTime(true)).contains(fire)
                : days(key).contains(times.dayOf(fire).toEpochDay());
    }

    boolean hasSucceededAfter(State.Instance instance, LocalDate day) {
        return days(key(instance.workflow(), Optional.of(instance.name())))
                .intersects(Range.atLeast(day.toEpochDay() + 1));
    }

    void began(LiveRun run) {
        note(run, false);
    }

    /** @param completes false if other runs of its backfill are still owed for the day */
    void ended(LiveRun run, boolean completes) {
        long fire = run.state().getFireMillis();
        if (fire != 0 && run.state().getOnlyTask().isEmpty()) {
            FireTimes times = new FireTimes(
                    decisions.workflow(run).schedule(), ZoneId.of(run.state().getZone()), LocalDate.MAX);
            if (times.firesOftenOn(times.dayOf(fire))) {
                note(
                        key(run.workflowName(), Optional.of(run.state().getInstance()))
                                .setByFireTime(true),
                        Range.closedOpen(fire, Math.max(fire + 1, times.after(fire))),
                        run.status() == SUCCEEDED);
            }
        }
        if (run.status() != SUCCEEDED) {
            note(run, false);
        } else if (completes && note(run, true)) {
            for (String instance : new TreeSet<>(List.of("", run.state().getInstance()))) {
                AwaitedDay day = AwaitedDay.newBuilder()
                        .setWorkflow(run.workflowName())
                        .setInstance(instance)
                        .setDay((int) of(run).toEpochDay())
                        .build();
                decisions
                        .state()
                        .obligations()
                        .awaiting(day)
                        .forEach(key ->
                                RunAdvance.take(decisions, decisions.state().run(key.runId()), advance -> {
                                    if (advance.run().task(key.path()).getWait().hasDay()) {
                                        new WaitingTasks(advance).wake(advance.task(key.path()));
                                    }
                                }));
            }
        }
    }

    /** Says whether the run counts, which one of a single task does not. */
    private boolean note(LiveRun run, boolean succeeded) {
        if (!run.state().getOnlyTask().isEmpty()) {
            return false;
        }
        long day = of(run).toEpochDay();
        for (Optional<String> instance : List.of(Optional.of(run.state().getInstance()), Optional.<String>empty())) {
            note(key(run.workflowName(), instance), Range.closedOpen(day, day + 1), succeeded);
        }
        return true;
    }

    private void note(SucceededDays.Builder record, Range<Long> stretch, boolean succeeded) {
        RangeSet<Long> days = days(record);
        if (succeeded ? days.encloses(stretch) : !days.intersects(stretch)) {
            return;
        }
        if (succeeded) {
            days.add(stretch);
        } else {
            days.remove(stretch);
        }
        days.asRanges().stream()
                .skip(Math.max(0, days.asRanges().size() - MOST_STRETCHES))
                .forEach(range -> record.addBounds(range.lowerEndpoint()).addBounds(range.upperEndpoint()));
        decisions.write(record);
        decisions
                .state()
                .estate()
                .days()
                .surplus(record.getWorkflow())
                .ifPresent(oldest -> decisions.write(oldest.toBuilder().clearBounds()));
    }

    private static SucceededDays.Builder key(String workflow, Optional<String> instance) {
        SucceededDays.Builder key = SucceededDays.newBuilder().setWorkflow(workflow);
        instance.ifPresent(key::setInstance);
        return key;
    }

    private RangeSet<Long> days(SucceededDays.Builder key) {
        List<Long> bounds = decisions
                .state()
                .estate()
                .days()
                .find(key.getWorkflow(), EstateState.nameOf(key))
                .map(SucceededDays::getBoundsList)
                .orElse(List.of());
        RangeSet<Long> days = TreeRangeSet.create();
        for (int at = 0; at < bounds.size(); at += 2) {
            days.add(Range.closedOpen(bounds.get(at), bounds.get(at + 1)));
        }
        return days;
    }
}
