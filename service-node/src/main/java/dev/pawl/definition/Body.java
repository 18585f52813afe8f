package dev.pawl.definition;

import dev.pawl.expression.Expression;
import dev.pawl.expression.Template;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a task does. Switch on {@link #kind()}, and cast to the record that the kind names. */
public sealed interface Body
        permits Body.Command,
                Session,
                Body.Decision,
                Body.Assign,
                Body.Timer,
                Body.FileWait,
                Body.EventWait,
                Body.Raise,
                Body.Control,
                Body.Email,
                Body.Worklet,
                Body.Try {

    enum Kind {
        COMMAND,
        SESSION,
        DECISION,
        ASSIGN,
        TIMER,
        FILE_WAIT,
        EVENT_WAIT,
        RAISE,
        CONTROL,
        EMAIL,
        WORKLET,
        TRY;

        /** The key that makes a task of this kind in YAML. */
        public String key() {
            return this == FILE_WAIT || this == EVENT_WAIT ? "wait" : Names.key(this);
        }
    }

    Kind kind();

    /** The task lists inside it. */
    default List<TaskList> children() {
        return List.of();
    }

    /** Shell commands, run in order until one fails. There is at least one. */
    record Command(List<String> commands) implements Body {
        @Override
        public Kind kind() {
            return Kind.COMMAND;
        }
    }

    record Decision(Expression condition) implements Body {
        @Override
        public Kind kind() {
            return Kind.DECISION;
        }
    }

    /** Assignments in order: each sees those before it. */
    record Assign(List<Assignment> assignments) implements Body {
        @Override
        public Kind kind() {
            return Kind.ASSIGN;
        }
    }

    /** The variable is named in any letter case; {@link Value#to} gives the value its type. */
    record Assignment(String variable, Expression value, Place place) {}

    /** Exactly one is given. {@code until} is evaluated once, when the timer starts, and gives a time. */
    record Timer(@Nullable Duration delay, @Nullable Expression until) implements Body {
        @Override
        public Kind kind() {
            return Kind.TIMER;
        }
    }

    record FileWait(Template file, boolean delete) implements Body {
        @Override
        public Kind kind() {
            return Kind.FILE_WAIT;
        }
    }

    /** Ends when the event has been raised anywhere in the run, also earlier. Event names are in lower case. */
    record EventWait(String event) implements Body {
        @Override
        public Kind kind() {
            return Kind.EVENT_WAIT;
        }
    }

    record Raise(String event) implements Body {
        @Override
        public Kind kind() {
            return Kind.RAISE;
        }
    }

    record Control(Action action) implements Body {
        public enum Action {
            FAIL_ME,
            FAIL_PARENT,
            STOP_PARENT,
            ABORT_PARENT,
            FAIL_WORKFLOW,
            STOP_WORKFLOW,
            ABORT_WORKFLOW
        }

        @Override
        public Kind kind() {
            return Kind.CONTROL;
        }
    }

    record Email(Mail mail) implements Body {
        @Override
        public Kind kind() {
            return Kind.EMAIL;
        }
    }

    /**
     * Tasks inside a task.
     *
     * @param reusable the name of the reusable worklet that this is a use of. All its uses in a run count as one for
     *     {@link Task#executeOnce()}, which is true for each when the reusable worklet says so
     */
    record Worklet(
            TaskList tasks, boolean recoveryUnit, @Nullable String reusable) implements Body {
        @Override
        public Kind kind() {
            return Kind.WORKLET;
        }

        @Override
        public List<TaskList> children() {
            return List.of(tasks);
        }
    }

    /**
     * The paths of both lists are {@code try.task}, so no name is in both. {@code handlers} is YAML's {@code catch}.
     */
    record Try(TaskList tasks, TaskList handlers, boolean reevaluate) implements Body {
        @Override
        public Kind kind() {
            return Kind.TRY;
        }

        @Override
        public List<TaskList> children() {
            return List.of(tasks, handlers);
        }
    }
}
