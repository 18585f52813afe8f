package dev.pawl.session.realtime;

import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.session.attempt.SessionAttempt;
import dev.pawl.session.attempt.TargetNames;
import dev.pawl.spi.SessionException;
import dev.pawl.v1.SourceRows;
import dev.pawl.v1.TargetRows;
import dev.pawl.wire.Progress;
import dev.pawl.wire.ReaderState;
import java.util.List;

/** Reports an attempt's progress. The counts are those in the sinks' state, so they are exact across recoveries. */
final class FeedProgress implements Feed.Observer {
    private final SessionAttempt attempt;
    private final List<Sink> sinks;
    private final Mapper mapper;
    private long commits;
    private String lastPhase = "";
    private String checkpoint = "";
    private List<Long> positions = List.of();
    private long lagMillis;

    FeedProgress(SessionAttempt attempt, List<Sink> sinks, Mapper mapper) {
        this.mapper = mapper;
        this.attempt = attempt;
        this.sinks = sinks;
    }

    /** Gives what reports a commit, and then lets an abort go ahead. */
    Runnable holdAbort() {
        Runnable release = attempt.context().supervisor().holdAbort();
        return () -> {
            wrote(lastPhase);
            release.run();
        };
    }

    long commits() {
        return commits;
    }

    /** Over all partitions, as far as this one knows. */
    long rejectedBySession() {
        return sinks.stream()
                .flatMap(sink -> sink.state().getReadersMap().values().stream())
                .mapToLong(ReaderState::getRowsRejected)
                .sum();
    }

    /** Release 0.1.0 kept no {@link HighWater}, so for its states only the journal can tell that messages are lost. */
    void checkNotBehind() {
        long known = attempt.dispatch().getRowsCommitted();
        boolean uncounted = sinks.stream().allMatch(sink -> sink.state().getTakenCount() == 0);
        if (uncounted
                && !mapper.readsChanges()
                && committed() < known
                && !attempt.dispatch().getForce()) {
            throw new SessionException(
                    "this run has committed " + known + " rows, but the targets' state knows of only " + committed()
                            + ", so a target was restored or reset; recover with --force to go on without them");
        }
    }

    @Override
    public void wrote(String phase) {
        lastPhase = phase;
        Sink slowest = sinks.get(sinks.size() - 1);
        Progress.Builder progress = Progress.newBuilder()
                .setPhase(phase)
                .setCheckpoint(checkpoint)
                .addAllPositions(positions)
                .setLagMillis(lagMillis)
                .setAdvanced(commits > 0)
                .setRowsRead(slowest.reader().getRowsRead() + slowest.uncommittedReads())
                .setRowsCommitted(committed())
                .setRowsWritten(committed()
                        + sinks.stream().mapToLong(Sink::uncommittedRows).sum())
                .setRowsRejected(sinks.stream()
                        .mapToLong(sink -> sink.reader().getRowsRejected())
                        .sum());
        for (Source source : attempt.session().sources()) {
            String name = source.name();
            progress.addSources(SourceRows.newBuilder()
                    .setName(name)
                    .setRowsRead(slowest.reader().getSourceRowsReadOrDefault(name, 0)
                            + slowest.uncommittedReads(name)
                            + mapper.lookupRows(name))
                    .setRowsRejected(sinks.stream()
                            .mapToLong(sink -> sink.reader().getSourceRowsRejectedOrDefault(name, 0))
                            .sum()));
        }
        List<Target> targets = attempt.session().targets();
        targets.forEach(target ->
                progress.addTargets(TargetRows.newBuilder().setName(TargetNames.of(attempt.context(), target))));
        for (Sink sink : sinks) {
            sink.targets()
                    .forEach(target -> progress.getTargetsBuilder(target)
                            .setRowsCommitted(sink.reader().getRowsCommittedOrDefault(target, 0)));
        }
        attempt.context().supervisor().report(progress.build());
    }

    @Override
    public void committed(String reached, List<Long> numbers, long lag) {
        commits++;
        checkpoint = reached;
        positions = numbers;
        lagMillis = lag;
        wrote("reading");
    }

    void ended() {
        lagMillis = 0;
        wrote("");
        attempt.context()
                .log("Ended with " + committed() + " rows committed"
                        + (checkpoint.isEmpty() ? "" : ", at " + checkpoint));
    }

    private long committed() {
        return sinks.stream()
                .flatMap(sink -> sink.reader().getRowsCommittedMap().values().stream())
                .mapToLong(Long::longValue)
                .sum();
    }
}
