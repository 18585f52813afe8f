package dev.pawl.definition;

import dev.pawl.expression.Expression;
import dev.pawl.expression.Template;
import dev.pawl.spi.Place;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a task does.  */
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
                Body.Try,
                ForEach,
                Body.Call,
                Body.WorkflowWait {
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
        TRY,
        FOR_EACH,
        CALL,
        WORKFLOW_WAIT;

        /** The key that makes a task of this kind in YAML. */
        public String key() {
            return this == FILE_WAIT || this == EVENT_WAIT || this == WORKFLOW_WAIT ? "wait" : Names.key(this);
        }
    }

    /** Has a case for the sorts of task that it is about. */
    interface Visitor {
        void other(Body body);

        default void command(Command body) {
            other(body);
        }

        default void session(Session body) {
            other(body);
        }

        default void decision(Decision body) {
            other(body);
        }

        default void assign(Assign body) {
            other(body);
        }

        default void timer(Timer body) {
            other(body);
        }

        default void fileWait(FileWait body) {
            other(body);
        }

        default void eventWait(EventWait body) {
            other(body);
        }

        default void raise(Raise body) {
            other(body);
        }

        default void control(Control body) {
            other(body);
        }

        default void email(Email body) {
            other(body);
        }

        default void worklet(Worklet body) {
            other(body);
        }

        default void tryBlock(Try body) {
            other(body);
        }

        default void forEach(ForEach body) {
            other(body);
        }

        default void call(Call body) {
            other(body);
        }

        default void workflowWait(WorkflowWait body) {
            other(body);
        }
    }

    Kind kind();

    /** The key that makes such a task in YAML. */
    default String key() {
        return kind().key();
    }

    void accept(Visitor visitor);

    default List<Argument> arguments() {
        return List.of();
    }

    /** The names that it gives values to, for the tasks inside it. */
    default List<Variable> bound() {
        return List.of();
    }

    /** Those that its own work uses. */
    default Set<String> connections() {
        return Set.of();
    }

    /** The workflow that it starts or waits for, as FOLDER/WORKFLOW or by its name in the same folder. */
    default Optional<String> otherWorkflow() {
        return Optional.empty();
    }

    /** With the tasks inside it as a run has them at this path. */
    default Body inRun(String path, ForEach.Counts counts) {
        return this;
    }

    default List<Expression> expressions() {
        return List.of();
    }

    /** Its texts that may have parameters, but for a session's. */
    default List<Template> templates() {
        return List.of();
    }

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

        @Override
        public void accept(Visitor visitor) {
            visitor.command(this);
        }
    }

    record Decision(Expression condition) implements Body {
        @Override
        public Kind kind() {
            return Kind.DECISION;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.decision(this);
        }

        @Override
        public List<Expression> expressions() {
            return List.of(condition);
        }
    }

    /** Assignments in order: each sees those before it. */
    record Assign(List<Assignment> assignments) implements Body {
        @Override
        public Kind kind() {
            return Kind.ASSIGN;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.assign(this);
        }

        @Override
        public List<Expression> expressions() {
            return assignments.stream().map(Assignment::value).toList();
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

        @Override
        public void accept(Visitor visitor) {
            visitor.timer(this);
        }

        @Override
        public List<Expression> expressions() {
            return until == null ? List.of() : List.of(until);
        }
    }

    /**
     * @param connection where the file is; null for the node's own file system
     * @param stableFor how long the file must have been left as it is
     */
    record FileWait(@Nullable String connection, Template file, boolean delete, Duration stableFor) implements Body {
        @Override
        public Kind kind() {
            return Kind.FILE_WAIT;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.fileWait(this);
        }

        @Override
        public List<Template> templates() {
            return List.of(file);
        }
    }

    /** Ends when the event has been raised anywhere in the run, also earlier. Event names are in lower case. */
    record EventWait(String event) implements Body {
        @Override
        public Kind kind() {
            return Kind.EVENT_WAIT;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.eventWait(this);
        }
    }

    record Raise(String event) implements Body {
        @Override
        public Kind kind() {
            return Kind.RAISE;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.raise(this);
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

        @Override
        public void accept(Visitor visitor) {
            visitor.control(this);
        }
    }

    record Email(MailTemplate mail) implements Body {
        @Override
        public Kind kind() {
            return Kind.EMAIL;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.email(this);
        }

        @Override
        public List<Template> templates() {
            return mail.templates();
        }
    }

    /**
     * Tasks inside a task.
     *
     * @param reusable the name of the reusable worklet that this is a use of. All its uses in a run count as one for
     *     {@link TaskDefinition#executeOnce()}, which is true for each when the reusable worklet says so
     * @param bound the parameters that the arguments are for, in their order
     * @param variables those that its file declares, and no file around it
     */
    record Worklet(
            TaskList tasks,
            boolean recoveryUnit,
            @Nullable String reusable,
            List<Argument> arguments,
            List<Variable> bound,
            List<Variable> variables)
            implements Body {
        Worklet(TaskList tasks, boolean recoveryUnit) {
            this(tasks, recoveryUnit, null, List.of(), List.of(), List.of());
        }

        @Override
        public Body inRun(String path, ForEach.Counts counts) {
            return new Worklet(
                    new RunTasks(tasks, path + ".", counts), recoveryUnit, reusable, arguments, bound, variables);
        }

        @Override
        public Kind kind() {
            return Kind.WORKLET;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.worklet(this);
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
        public void accept(Visitor visitor) {
            visitor.tryBlock(this);
        }

        @Override
        public List<TaskList> children() {
            return List.of(tasks, handlers);
        }

        @Override
        public Body inRun(String path, ForEach.Counts counts) {
            return new Try(
                    new RunTasks(tasks, path + ".", counts), new RunTasks(handlers, path + ".", counts), reevaluate);
        }
    }

    /** Starts a run of another workflow, and ends as that does. */
    record Call(String workflow, List<Argument> arguments, Template instance) implements Body {
        @Override
        public Kind kind() {
            return Kind.CALL;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.call(this);
        }

        @Override
        public List<Template> templates() {
            return List.of(instance);
        }

        @Override
        public Optional<String> otherWorkflow() {
            return Optional.of(workflow);
        }
    }

    /**
     * Ends when another workflow has succeeded for a run date.
     *
     * @param instance empty for any
     * @param date null for this run's
     */
    record WorkflowWait(
            String workflow, Template instance, @Nullable Expression date) implements Body {
        @Override
        public Kind kind() {
            return Kind.WORKFLOW_WAIT;
        }

        @Override
        public void accept(Visitor visitor) {
            visitor.workflowWait(this);
        }

        @Override
        public List<Template> templates() {
            return List.of(instance);
        }

        @Override
        public List<Expression> expressions() {
            return date == null ? List.of() : List.of(date);
        }

        @Override
        public Optional<String> otherWorkflow() {
            return Optional.of(workflow);
        }
    }
}
