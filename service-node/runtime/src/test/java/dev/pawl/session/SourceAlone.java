package dev.pawl.session;

import dev.pawl.definition.Definitions;
import dev.pawl.definition.Folder;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.session.context.RunnerSettings;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.session.file.FilePlace;
import dev.pawl.session.file.FileRows;
import dev.pawl.spi.format.Expected;
import dev.pawl.spi.registry.Connectors;
import dev.pawl.spi.rows.Batch;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.wire.Bounds;
import dev.pawl.wire.Dispatch;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads a file as a session reads its source, but with no spool, for tests that read very many. */
final class SourceAlone {
    private SourceAlone() {}

    static Folder folder(String source) {
        return Definitions.read(
                        "f",
                        Map.of(
                                "w.yaml",
                                "{workflow: w, tasks: {s: {session: {sources: {a: %s}, targets: [{file: o}]}}}}"
                                        .formatted(source)),
                        Connectors.builtIn())
                .folder();
    }

    static List<List<String>> rows(Workshop shop, Folder folder, Path file, RejectSink rejects) throws IOException {
        Session session =
                (Session) folder.workflows().get("w").tasks().all().get(0).body();
        RunnerSettings settings =
                new RunnerSettings(400L << 20, 0, shop.directory.resolve("scratch"), Connectors.builtIn());
        List<List<String>> rows = new ArrayList<>();
        try (SessionContext context = new SessionContext(
                        folder,
                        shop.directory,
                        new SessionValues(List.of(), List.of()),
                        ZoneOffset.UTC,
                        settings,
                        new LocalAttempt(
                                shop.storage, shop.directory, Dispatch.getDefaultInstance(), Connectors.builtIn()),
                        Bounds.getDefaultInstance());
                RowStream read = new FileRows(
                        context,
                        (Source.File) session.sources().get(0),
                        List.of(new FilePlace(context, null).file(file.toString())),
                        Expected.NOTHING,
                        rejects)) {
            for (Batch batch = read.next(); batch != null; batch = read.next()) {
                rows.addAll(batch.texts());
            }
        }
        return rows;
    }
}
