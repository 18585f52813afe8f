package dev.pawl.session.file;

import dev.pawl.access.Reach;
import dev.pawl.definition.FileRules;
import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.location.FileTree;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Holds the path of a file target to the rules, now that its parameters have values. */
final class TargetPaths {
    private TargetPaths() {}

    /** The file, or the directory of a target with a file for each name. */
    static StoredFile of(SessionContext context, Target.File target) {
        String written = target.name().render(context.values());
        List<String> faults = target.fileNameColumn() != null
                ? FileRules.ofPlace(written).stream().toList()
                : new FileRules(context.connectors()).ofTarget(written, target);
        if (!faults.isEmpty()) {
            throw new SessionException(target.place() + ": " + faults.get(0));
        }
        StoredFile stored = new FilePlace(context, target.connection()).file(target.name());
        if (target.connection() == null) {
            checkLocal(context, target, written, Path.of(stored.path()));
        }
        return stored;
    }

    /** Why a row's value cannot name a file in a target's directory; empty if it can. */
    static String whyNoName(String name) {
        if (name.isBlank()) {
            return "is empty, and so names no file";
        }
        if (name.matches("(?s)(.*/)?([./].*)?|.*[\\p{Cc}\\\\].*")) {
            return "would lead out of the directory, or to a hidden file; a name has no .., no"
                    + " backslash, and no dot or slash at its start";
        }
        return Stream.of(name.split("/")).anyMatch(part -> part.getBytes(StandardCharsets.UTF_8).length > 255)
                        || name.length() > 1000
                ? "is too long for a file's name"
                : "";
    }

    static StoredFile in(StoredFile directory, String name, Target.File target) {
        SessionContext context = directory.place().context();
        FileTree tree = directory.place().tree();
        StoredFile file = directory.place().file(tree.resolve(directory.path() + "/" + name));
        new FileRules(context.connectors()).ofTarget("./" + name, target).forEach(fault -> {
            throw new SessionException(target.place() + ": " + fault);
        });
        tree.local(file.path()).ifPresent(local -> {
            context.reach().check(local, context.isConfined(target.name()));
            if (!Reach.real(local).startsWith(Reach.real(Path.of(directory.path())))) {
                throw new SessionException(
                        "%s: %s leads out of %s, through a link".formatted(target.place(), name, directory.name()));
            }
            if (new Instructions(context).include(local)) {
                throw new SessionException(
                        ("%s: %s is a script, a file list or a parameter file, which no row's value can make"
                                        + " a session write")
                                .formatted(target.place(), file.name()));
            }
        });
        return file;
    }

    private static void checkLocal(SessionContext context, Target.File target, String written, Path file) {
        if (context.isConfined(target.name()) && new Instructions(context).include(file)) {
            throw new SessionException(target.place() + ": " + written
                    + " is a script, a file list or a parameter file, which no value from a user who may"
                    + " not deploy the folder can make a session write");
        }
        Path directory = target.fileNameColumn() != null ? file : file.getParent();
        if (directory == null || Files.isDirectory(directory) || target.create()) {
            return;
        }
        if (written.matches("(?s)(\\$|\\p{Alpha}:/).*")) {
            throw new SessionException(
                    ("%s: %s starts with a drive, or a name that Pawl does not replace; give the path"
                                    + " from / or from the work directory, or use a $$PARAMETER")
                            .formatted(target.place(), written));
        }
        // Elsewhere, a missing directory is as likely a share that is not mounted, and the file would reach nobody.
        if (!file.startsWith(context.workDirectory().normalize())) {
            throw new SessionException("%s: there is no directory %s; mount or make it, or set create: true"
                    .formatted(target.place(), directory));
        }
    }
}
