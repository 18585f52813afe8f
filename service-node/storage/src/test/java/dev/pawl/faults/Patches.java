package dev.pawl.faults;

import static dev.pawl.faults.Patch.after;
import static dev.pawl.faults.Patch.before;
import static dev.pawl.faults.Patch.giving;
import static dev.pawl.faults.Patch.reach;
import static dev.pawl.faults.Patch.reachIfPositive;
import static dev.pawl.faults.Patch.reachOnceAfter;
import static dev.pawl.faults.Patch.skipping;
import static java.util.Map.entry;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Where the crash points are, and what turning each protection off takes. */
final class Patches {
    private static final String SINK = "session.realtime.Sink";
    private static final String CHANGES = "session.realtime.ChangeFeed$Streaming";
    private static final String COMMITTED = "realtime.after-commit";

    static final List<Patch> CRASH_POINTS = List.of(
            before("storage.Journal#claim", "Journal.<init>", reach("journal.after-claim")),
            before("storage.Journal#begin", "DurableFiles.link", reach("journal.before-link")),
            before("storage.Journal#append", "JournalFile.writeFrame", reach("journal.before-write")),
            after("storage.Journal#append", "DurableFiles.sync", reach("journal.after-sync")),
            after("worker.Incarnation#start", "Execution.run", reach("worker.before-result")),
            after("session.Sessions#run", "Sessions.carryOut", reach("session.before-result")),
            after("session.Sessions#failure", "Supervisor.log", reach("session.after-failure")),
            after("session.batch.Spooler#keep", "SpoolWriter.write", reach("spool.after-batch")),
            after("session.batch.Spooler#stage", "AtomicLong.addAndGet", reach("spool.after-batch")),
            before("session.batch.Spooler#spoolOnce", "Seals.seal", reach("spool.before-seal")),
            after("session.batch.Spooler#spool", "Outage.rideOut", reach("spool.after-seal")),
            before("session.fence.Loader#*", "Loader.<init>", reach("load.after-fence")),
            after("session.batch.GroupTables#*", "Transaction.truncate", reach("load.after-truncate")),
            after("session.batch.GroupLoad$Try#writeRows", "LoadFigures.written", reach("load.after-batch")),
            after("session.fence.Loader#tryOnce", "Checkpoint.save", reach("load.before-commit")),
            after("session.fence.Loader#commit", "Outage.rideOut", reach("load.after-commit")),
            before("session.batch.Deliveries#deliver", "FileTarget.publish", reach("file.before-rename")),
            after("session.batch.Deliveries#deliver", "FileTarget.publish", reach("file.after-rename")),
            before("session.batch.SplitFiles#publish", "FileTarget.publish", reach("file.before-rename")),
            after("session.batch.SplitFiles#publish", "FileTarget.publish", reach("file.after-rename")),
            before("session.batch.QueueLoad#commit", "Store.commit", reach("load.before-commit")),
            after("session.batch.QueueLoad#commit", "Store.commit", reach("load.after-commit")),
            before("session.batch.RejectsLoad#spool", "Seals.seal", reach("rejects.before-seal")),
            after("session.batch.RejectsLoad#run", "Outage.rideOut", reach("rejects.after-seal")),
            before(
                    "session.realtime.LogFeed#consume",
                    "Sink.vouch",
                    reachOnceAfter(COMMITTED, "realtime.before-acknowledge")),
            after("session.batch.LoadEnd#tidy", "LoadEnd.archive", reach("epilogue.after-archive")),
            before("session.batch.LoadEnd#end", "Load.attemptDirectories", reach("epilogue.before-remove")),
            after("session.realtime.ChangeStart#*", "Observer.wrote", reach("realtime.in-snapshot")),
            after(CHANGES + "#change", "Streaming.write", reach("realtime.in-transaction")),
            after("session.realtime.FileStore#append", "InputStream.transferTo", reach("realtime.in-append")),
            before(SINK + "#commit", "Store.commit", reachIfPositive(SINK, "read", "realtime.before-commit")),
            after(SINK + "#commit", "Store.commit", reachIfPositive(SINK, "read", COMMITTED)),
            before(CHANGES + "#commit", "Sink.vouch", reachOnceAfter(COMMITTED, "realtime.before-acknowledge")),
            after(
                    "session.realtime.QueueFeed#consume",
                    "QueueFeed.commit",
                    reachOnceAfter(COMMITTED, "realtime.before-acknowledge")));

    static final Map<String, List<Patch>> PROTECTIONS = Map.ofEntries(
            entry("journal-fence", List.of(giving("storage.Journal#checkFence", "DurableFiles.exists@1", 0))),
            entry(
                    "lease",
                    List.of(
                            giving(
                                    "worker.Lease#<init>",
                                    "Duration.toNanos",
                                    Duration.ofDays(1).toNanos()),
                            giving("master.Liveness#inquire", "WorkerState.getLeaseMillis", -1000))),
            entry(
                    "target-fence",
                    List.of(
                            skipping("session.fence.FenceRow#takeOver", "Dialect.takeOver"),
                            giving("session.fence.Fence#advance", "FenceRow.update", 1),
                            giving("session.fence.Fence#checkNotOvertaken", "FenceToken.isAfter", 0))),
            entry("private-paths", List.of(giving("access.Reach#checkNotOfNode", "Reach.isWithin", 0))),
            entry("password-files", List.of(giving("access.Reach#check", "Reach.isWithin", 0))),
            entry(
                    "confinement",
                    List.of(
                            giving("access.Reach#check", "Stream.noneMatch", 0),
                            giving("session.file.TargetPaths#checkLocal", "Instructions.include", 0))),
            entry(
                    "os-users",
                    List.of(
                            giving("access.OsUsers#find", "String.equals", 1),
                            giving("access.OsUsers#<init>", "BigInteger.signum", 0),
                            skipping("master.Deployer#checkNodes", "Deployer.judge"))),
            entry(
                    "deploy-rights",
                    List.of(
                            skipping("master.Deployer#validate", "Deployment.checkRights"),
                            giving("master.Deployment#unapproved", "Rights.developsEverywhere", 1))),
            entry(
                    "profile-rights",
                    List.of(
                            skipping("engine.Rights#osUserFor", "Rights.checkMayUse"),
                            skipping("gateway.Api#begin", "Principal.checkMayRunAs"))),
            entry("secret-values", List.of(giving("engine.RunInputs#bind", "Variable.secret@1", 0))),
            entry("audit-first", List.of(skipping("gateway.Audit#writePending", "Audit.append"))),
            entry("ignore-list", List.of(giving("session.realtime.QueueFeed#isIgnored", "IgnoreList.contains", 0))));

    private Patches() {}

    static Patch slowSyncs(Duration delay) {
        return after("storage.DurableFiles#sync", "FileChannel.force", Patch.sleep(delay.toNanos()));
    }
}
