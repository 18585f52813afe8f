package dev.pawl.session.call;

import dev.pawl.definition.RowCall;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.rows.Value;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes a step's call, for one row at a time. */
public interface Caller extends Closeable {
    /** The columns of the row that it reads, and so the only ones that its answer depends on. */
    List<String> reads(List<String> columns);

    /**
     * @param row the values of those columns
     * @return rows with a text for each of the answer's columns
     * @throws SessionException if this call fails
     */
    List<List<Optional<String>>> answer(Map<String, Value> row) throws IOException;

    /** Whether the values of the last row caused this failure. */
    default boolean isAboutRow(SessionException failure) {
        return false;
    }

    @Override
    default void close() throws IOException {}

    static Caller of(SessionContext context, RowCall call, Place place) {
        if (context.isTrial() && call.hasEffects()) {
            throw new SessionException(place + ": this step changes something outside, so only a run may compute it");
        }
        if (call.callee() instanceof RowCall.Statement statement) {
            return new DatabaseCaller(context, statement, DeclaredColumn.fields(call.columns(), place));
        }
        return call.callee() instanceof RowCall.Request request
                ? new WebCaller(context, request.method(), place)
                : new CounterCaller(context, ((RowCall.Counter) call.callee()).file());
    }
}
