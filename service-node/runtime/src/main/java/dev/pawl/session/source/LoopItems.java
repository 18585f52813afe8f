package dev.pawl.session.source;

import com.google.common.base.Utf8;
import dev.pawl.definition.ForEach;
import dev.pawl.definition.Source;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.file.SourceFiles;
import dev.pawl.spi.Outage;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.TextStyle;
import dev.pawl.spi.rows.ValueWriter;
import dev.pawl.wire.Binding;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Finds what a loop goes over: the rows of a query, or the files that a pattern matches. */
public record LoopItems(SessionContext context, ForEach loop) {
    private static final int MOST_BYTES = 8 << 20;

    /** The values of each item in turn, as text. */
    public List<Binding> find() throws IOException {
        List<String> values = Outage.rideOut(
                context,
                () -> loop.items() instanceof ForEach.Rows rows ? rows(rows) : files((ForEach.Matches) loop.items()));
        checkSize(values.size(), values.stream().mapToLong(LoopItems::bytes).sum());
        context.log("Found " + values.size() / loop.names().size() + " items");
        return values.stream()
                .map(text -> Binding.newBuilder().setText(text).build())
                .toList();
    }

    private List<String> files(ForEach.Matches matches) throws IOException {
        return SourceFiles.matching(context, matches.connection(), matches.pattern(), ForEach.MAX_ITEMS + 1);
    }

    private List<String> rows(ForEach.Rows query) throws IOException {
        Source source = new Source.Database(
                "of the loop",
                query.connection(),
                null,
                query.query(),
                List.of(),
                List.of(),
                query.query().place());
        ValueWriter writer = new ValueWriter(TextStyle.in(context.zone()));
        List<String> values = new ArrayList<>();
        long bytes = 0;
        try (RowStream rows =
                Sources.open(context, source, new Expected(List.of(), List.of()), (place, reason, row) -> {
                    throw new SessionException(place + ": " + reason);
                })) {
            if (rows.fields().size() != loop.names().size()) {
                throw new SessionException(
                        "%s: the query gives %d columns, and as names %d; give each column a name, as in as: [A, B]"
                                .formatted(
                                        source.place(),
                                        rows.fields().size(),
                                        loop.names().size()));
            }
            for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    for (Column column : batch.columns()) {
                        String text = column.isNull(row) ? null : writer.text(column, row);
                        if (text == null || text.indexOf(0) >= 0) {
                            throw new SessionException(
                                    "%s: row %d of the query has a %s, which cannot be an item; leave such rows out"
                                            .formatted(
                                                    source.place(),
                                                    values.size() / loop.names().size() + 1,
                                                    text == null ? "NULL" : "NUL character"));
                        }
                        values.add(text);
                        bytes += bytes(text);
                    }
                }
                checkSize(values.size(), bytes);
            }
        }
        return values;
    }

    private void checkSize(int values, long bytes) {
        if (values / loop.names().size() > ForEach.MAX_ITEMS || bytes > MOST_BYTES) {
            throw new SessionException("%s: a loop has at most %d items, of %d MiB together"
                    .formatted(loop.place(), ForEach.MAX_ITEMS, MOST_BYTES >> 20));
        }
    }

    private static long bytes(String text) {
        return Utf8.encodedLength(text) + 4L;
    }
}
