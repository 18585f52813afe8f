package dev.pawl.session.batch;

import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.ColumnStyles;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The rows that a session would write. It reads sources and describes targets, and changes nothing. */
public final class Preview {
    private static final int SHOWN_REJECTS = 10;

    private final SessionContext context;
    private final Session session;
    private final int limit;
    private final AtomicLong rejected = new AtomicLong();

    /** @param more whether the target would get other rows too */
    public record Sample(String target, List<Field> fields, List<List<@Nullable String>> rows, boolean more) {}

    public Preview(SessionContext context, Session session, int limit) {
        this.context = context.asTrial();
        this.session = session;
        this.limit = limit;
    }

    /** Rows that would be rejected on the way go to the log. */
    public List<Sample> samples() throws IOException {
        requireBatch();
        return SourcePass.explained(this::samples);
    }

    /** Takes a target's rows. */
    public interface RowTaker<T> {
        T take(RowStream rows, ColumnStyles styles) throws IOException;
    }

    /**
     * Runs the session's checks, and gives all rows of one target to the taker.
     *
     * @param fitted as the target would hold them
     */
    public <T> T read(int position, boolean fitted, RowTaker<T> taker) throws IOException {
        requireBatch();
        try (SessionTargets targets = new SessionTargets(context, session);
                SourcePass pass =
                        new SourcePass(context, session, targets, PartitionInput.all(context, session), counter())) {
            pass.start(false);
            pass.judge();
            AtomicLong keys = new AtomicLong(targets.highestKey(position));
            return pass.take(
                    position,
                    (rows, styles) -> taker.take(
                            fitted ? targets.fit(position, rows, styles, keys::incrementAndGet, this::reject) : rows,
                            styles));
        } catch (Outage e) {
            throw SessionException.terminated(String.valueOf(e.getMessage()));
        }
    }

    public long rejected() {
        return rejected.get();
    }

    private void requireBatch() {
        if (session.isRealTime()) {
            throw new SessionException("a real-time session has no preview, since reading would consume its source");
        }
    }

    private SourcePass.Counter counter() {
        return new SourcePass.Counter() {
            @Override
            public void read(Source source, int rows) {}

            @Override
            public RejectSink unreadable(Source source) {
                return Preview.this::reject;
            }

            @Override
            public RejectSink named(Session.Query query, String source) {
                return Preview.this::reject;
            }
        };
    }

    private List<Sample> samples(boolean streaming) throws IOException {
        List<Sample> samples = new ArrayList<>();
        try (SessionTargets targets = new SessionTargets(context, session);
                SourcePass pass =
                        new SourcePass(context, session, targets, PartitionInput.all(context, session), counter())) {
            pass.start(streaming);
            pass.reportRejects();
            for (int position : targets.positions().toArray()) {
                AtomicLong keys = new AtomicLong(targets.highestKey(position));
                String name = targets.names().get(position);
                if (targets.get(position).takesRows() && !pass.isBarren()) {
                    samples.add(pass.take(
                            position,
                            (rows, styles) -> sample(
                                    name, targets.fit(position, rows, styles, keys::incrementAndGet, this::reject))));
                }
            }
        } catch (Outage e) {
            throw SessionException.terminated(String.valueOf(e.getMessage()));
        }
        return samples;
    }

    private void reject(String place, String reason, String row) {
        if (rejected.incrementAndGet() <= SHOWN_REJECTS) {
            context.log("Would reject " + place + ": " + reason);
        }
    }

    private Sample sample(String name, RowStream stream) throws IOException {
        ValueWriter writer = new ValueWriter(TextStyle.in(context.zone()));
        List<List<@Nullable String>> rows = new ArrayList<>();
        for (Batch batch = stream.next(); batch != null; batch = stream.next()) {
            for (int row = 0; row < batch.size(); row++) {
                if (rows.size() == limit) {
                    return new Sample(name, stream.fields(), rows, true);
                }
                List<@Nullable String> values = new ArrayList<>();
                for (int position = 0; position < batch.columns().size(); position++) {
                    values.add(batch.column(position).isNull(row) ? null : writer.text(batch.column(position), row));
                }
                rows.add(values);
            }
        }
        return new Sample(name, stream.fields(), rows, false);
    }
}
