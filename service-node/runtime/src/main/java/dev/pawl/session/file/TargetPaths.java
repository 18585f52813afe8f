package dev.pawl.session.file;

import dev.pawl.definition.FileRules;
import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.spi.SessionException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Holds the path of a file target to the rules, now that its parameters have values. */
final class TargetPaths {
    private TargetPaths() {}

    static StoredFile of(SessionContext context, Target.File target) {
        String written = target.name().render(context.values());
        List<String> faults = new FileRules(context.connectors()).ofTarget(written, target.layout());
        if (!faults.isEmpty()) {
            throw new SessionException(target.place() + ": " + faults.get(0));
        }
        StoredFile stored = new FilePlace(context, target.connection()).file(target.name());
        if (target.connection() == null) {
            checkLocal(context, target, written, Path.of(stored.path()));
        }
        return stored;
    }

    private static void checkLocal(SessionContext context, Target.File target, String written, Path file) {
        if (context.isConfined(target.name()) && new Instructions(context).include(file)) {
            throw new SessionException(target.place() + ": " + written
                    + " is a script, a file list or a parameter file, which no value from a user who may"
                    + " not deploy the folder can make a session write");
        }
        Path directory = file.getParent();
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
