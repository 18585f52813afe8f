package dev.pawl.session.attempt;

import dev.pawl.definition.Target;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.file.FilePlace;

/** What a target is called in logs, figures and checkpoints. */
public final class TargetNames {
    private TargetNames() {}

    public static String of(SessionContext context, Target target) {
        return target instanceof Target.File file
                ? new FilePlace(context, file.connection()).file(file.name()).name()
                : target.name().render(context.values());
    }
}
