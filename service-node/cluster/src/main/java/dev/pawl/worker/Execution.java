package dev.pawl.worker;

import com.google.common.io.Closer;
import dev.pawl.access.Mask;
import dev.pawl.access.OutOfReach;
import dev.pawl.access.UserPath;
import dev.pawl.storage.Loads;
import dev.pawl.storage.Storage;
import dev.pawl.storage.UserAreas;
import dev.pawl.v1.Status;
import dev.pawl.wire.Binding;
import dev.pawl.wire.Dispatch;
import dev.pawl.wire.Mail;
import dev.pawl.wire.Result;
import dev.pawl.wire.SessionWork;
import dev.pawl.wire.Work;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes an attempt of any kind to its result, on the caller's thread. */
final class Execution {
    private static final Logger LOG = LoggerFactory.getLogger(Execution.class);
    private static final long DELIVERY_LIMIT_MINUTES = 5;

    private interface Delivery {
        String deliver() throws IOException;
    }

    private final WorkerSettings settings;
    private final UserAreas areas;
    private final String node;
    private final Executor threads;
    private final MeterRegistry meters;
    private final Commands commands;
    private final AttemptLog.Writers logs;

    Execution(WorkerSettings settings, Storage storage, String node, Executor threads, MeterRegistry meters) {
        this.settings = settings;
        this.areas = new UserAreas(storage);
        this.node = node;
        this.threads = threads;
        this.meters = meters;
        this.commands = new Commands(settings, node, threads);
        this.logs = new AttemptLog.Writers(storage.logs(), settings.freeSpaceReserve(), threads, meters);
    }

    UserAreas areas() {
        return areas;
    }

    Result run(RunningAttempt attempt, Lease lease, Runners runners) {
        Work work = attempt.dispatch().getWork();
        AttemptLog log = logs.open(attempt.dispatch());
        Result result;
        try {
            result = switch (work.getKindCase()) {
                case COMMAND -> commands.run(attempt, decrypted(attempt.dispatch(), log), lease, log);
                case SESSION ->
                    withTouchedTargets(
                            attempt.dispatch(), runners.run(attempt, decrypted(attempt.dispatch(), log), log));
                case MAIL -> deliver(attempt, log, () -> mail(attempt.dispatch()));
                case WEBHOOK -> deliver(attempt, log, () -> Webhooks.post(work.getWebhook(), settings.environment()));
                case KIND_NOT_SET -> throw new IOException("node " + node + " does not know this kind of work");
            };
        } catch (IOException | OutOfReach e) {
            result = failure(attempt, log, e);
        } catch (RuntimeException | Error e) {
            LOG.error("Token {} met a fault in the node", attempt.dispatch().getToken(), e);
            result = attempt.result(Status.TERMINATED, "a fault in node " + node + ": " + e)
                    .build();
        }
        if (attempt.wasCutShort(result)) {
            log.note("Node " + node + " is shutting down");
            result = planned(result);
        }
        log.flush();
        meters.counter(
                        "pawl.worker.attempts",
                        "kind",
                        work.getKindCase().name(),
                        "status",
                        result.getStatus().name())
                .increment();
        return result.toBuilder().setError(log.mask().apply(result.getError())).build();
    }

    /** Giving a load up needs no secret, and must be possible when one is lost. */
    private Dispatch decrypted(Dispatch dispatch, AttemptLog log) throws IOException {
        Dispatch.Builder plain = dispatch.toBuilder().clearBindings();
        for (Binding value : dispatch.getBindingsList()) {
            boolean needed = dispatch.getWork().getSession().getAction() == SessionWork.Action.RUN;
            plain.addBindings(
                    needed || !value.getSecret()
                            ? settings.secrets().decrypt(value)
                            : value.toBuilder().clearText().build());
        }
        log.hide(Mask.of(plain.build()));
        return plain.build();
    }

    /** The result of work that this node's shutdown cut short, or turned away. */
    Result planned(Result result) {
        return result.toBuilder()
                .setStatus(Status.TERMINATED)
                .setPlanned(true)
                .setDrained(false)
                .setError("node " + node + " was shut down")
                .setErrorCode(0)
                .clearStages()
                .clearAssignments()
                .build();
    }

    /** A runner that was killed could not say which targets it had begun to commit to. */
    private Result withTouchedTargets(Dispatch dispatch, Result result) throws IOException {
        if (result.getStatus() == Status.SUCCEEDED || result.getTouchedTargetsCount() > 0) {
            return result;
        }
        String load = dispatch.getWork().getSession().getLoadId();
        return result.toBuilder()
                .addAllTouchedTargets(
                        load.isEmpty() ? List.of() : new Loads(areas.of(dispatch.getOsUser())).touchedTargets(load))
                .build();
    }

    private String mail(Dispatch dispatch) throws IOException {
        MailSettings server = settings.mail()
                .orElseThrow(() -> new IOException("node " + node + " has no mail server; set one in its settings"));
        Mail mail = dispatch.getWork().getMail();
        try (Closer opened = Closer.create()) {
            List<Mailer.Attachment> attachments = new ArrayList<>();
            for (String written : mail.getAttachmentsList()) {
                Path file = Path.of(dispatch.getWorkDir()).resolve(written);
                UserPath path = new UserPath(
                        file.toString(),
                        mail.getConfinedAttachmentsList().contains(written),
                        dispatch.getOsUser(),
                        dispatch.getWorkDir(),
                        dispatch.getBounds());
                try {
                    attachments.add(new Mailer.Attachment(
                            file, opened.register(settings.userFiles().open(path))));
                } catch (FileSystemException e) {
                    throw new IOException("the attachment " + file
                            + (e instanceof AccessDeniedException
                                    ? " cannot be read: permission denied"
                                    : " is not a file"));
                }
            }
            return Mailer.send(server, mail, attachments);
        }
    }

    /** A socket cannot be interrupted, so a delivery that is given up is left to its own time limits. */
    private Result deliver(RunningAttempt attempt, AttemptLog log, Delivery delivery) {
        CompletableFuture<Result> result = new CompletableFuture<>();
        attempt.killing()
                .thenRun(
                        () -> result.complete(attempt.result(Status.ABORTED, "").build()));
        if (!result.isDone()) {
            threads.execute(() -> {
                try {
                    log.note(delivery.deliver());
                    result.complete(attempt.result(Status.SUCCEEDED, "").build());
                } catch (IOException | RuntimeException e) {
                    result.complete(failure(attempt, log, e));
                }
            });
        }
        Result late = attempt.result(Status.FAILED, "not delivered within " + DELIVERY_LIMIT_MINUTES + " minutes")
                .build();
        return result.completeOnTimeout(late, DELIVERY_LIMIT_MINUTES, TimeUnit.MINUTES)
                .join();
    }

    private static Result failure(RunningAttempt attempt, AttemptLog log, Exception cause) {
        String error = String.valueOf(cause.getMessage());
        log.note("Failed: " + error);
        return attempt.result(Status.FAILED, error).setErrorCode(1).build();
    }
}
