package dev.pawl.session.file;

import dev.pawl.definition.Source;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.context.SessionValues;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.wire.Binding;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The files that tell a folder's work what to do: scripts, and the file lists and parameter files that it names. Who
 * can write one has a developer's reach.
 */
record Instructions(SessionContext context) {
    boolean include(Path file) {
        return isScript(file)
                || context.folder().workflows().values().stream()
                        .flatMap(Instructions::named)
                        .anyMatch(name -> leadsTo(name, file));
    }

    private static Stream<String> named(WorkflowDefinition workflow) {
        List<Binding> defaults = workflow.declared().values().stream()
                .flatMap(each ->
                        Stream.ofNullable(each.defaultValue()).map(value -> SessionValues.binding(each.name(), value)))
                .toList();
        Stream<String> lists = workflow.allTasks().stream()
                .flatMap(task -> task.session().stream())
                .flatMap(session -> session.sources(Source.File.class).stream())
                .filter(Source.File::list)
                .map(Source.File::path)
                .flatMap(path -> {
                    try {
                        return Stream.of(path.render(new SessionValues(defaults, List.of())));
                    } catch (ExpressionException hasNoDefault) {
                        return Stream.empty();
                    }
                });
        return Stream.concat(Stream.ofNullable(workflow.parameterFile()), lists);
    }

    private boolean leadsTo(String name, Path file) {
        try {
            return Files.isSameFile(context.workDirectory().resolve(name).normalize(), file);
        } catch (IOException | InvalidPathException absent) {
            return false;
        }
    }

    private static boolean isScript(Path file) {
        if (!Files.isRegularFile(file)) {
            return false;
        }
        try (InputStream start = Files.newInputStream(file)) {
            return file.toString().matches("(?s).*\\.(ba|k)?sh")
                    || new String(start.readNBytes(2), StandardCharsets.US_ASCII).equals("#!");
        } catch (IOException unreadable) {
            return false;
        }
    }
}
