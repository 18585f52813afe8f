package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Where a source's, a lookup's or a target's file is: on the node, on a server, or with a command. */
record FileLocation(SessionDraft draft, MappingInstance node) {
    /** @param reader the qualifier, which has some adapters' settings */
    Map<String, Object> input(MappingInstance reader) {
        Attributes settings = node.settings();
        String prefix = node.type().equals("SOURCE") ? "Source file" : "Lookup source file";
        String directory = settings.get(prefix + " directory");
        if (!settings.says("Input Type", "command")) {
            String name = Stream.of(
                            reader.settings().get("File Name Override"),
                            settings.get("File Name Override"),
                            settings.get(prefix + "name"),
                            settings.get("File Name"))
                    .filter(each -> !each.isEmpty())
                    .findFirst()
                    .orElseGet(() -> draft.context().unknownFile(node));
            return place(
                    settings.says(prefix + "type", "indirect")
                                    || reader.settings().is("Filelist File")
                            ? "file-list"
                            : "file",
                    reader,
                    directory,
                    name);
        }
        // The command's output goes to a file, which outlives a failure so that a recovery reads the same.
        if (!settings.says("Command Type", "list")) {
            return YamlTree.map("file", outputOf("Command", "input"));
        }
        Scratch names = printedBy("Command", "names");
        Scratch list = scratch("input", false);
        draft.commandsBefore()
                .add("while IFS= read -r name; do case $name in /*) echo \"$name\";; *) echo \""
                        + draft.context().names().command(draft.context().directory(directory))
                        + "/$name\";; esac; done < " + names.inCommand() + " > " + list.inCommand());
        return YamlTree.map("file-list", list.path());
    }

    Map<String, Object> output() {
        Attributes settings = node.settings();
        if (settings.says("Output Type", "command")) {
            Scratch rows = scratch("output", true);
            draft.commandsAfter().add(command("Command") + " < " + rows.inCommand());
            draft.context()
                    .note("the rows of " + node.name()
                            + " go to a file, and then to its command. That is outside exactly-once, so a"
                            + " recovery does not run the command again by itself");
            return YamlTree.map("file", rows.path());
        }
        return place("file", node, settings.get("Output file directory"), name());
    }

    /** For files that their rows name. */
    Map<String, Object> outputDirectory() {
        if (node.settings().says("Output Type", "command")) {
            throw new Unconvertible("it has a FileName port, and writes to a command");
        }
        String directory = node.settings().get("Output file directory");
        Map<String, Object> place = place("file", node, directory, "x");
        place.computeIfPresent(
                "file",
                (key, path) -> path.toString().replaceFirst("/?[^/]*$", "").replaceFirst("^$", "."));
        return place;
    }

    /** Appends the output of the footer command, which may read the file, once that is written. */
    void addFooter(Map<String, Object> target) {
        if (target.containsKey("connection")
                || target.containsKey("file-name-column")
                || node.settings().says("Output Type", "command")) {
            throw new Unconvertible(
                    "it has a footer command, and its file is remote, is named by its rows or goes to a command");
        }
        MappingContext context = draft.context();
        String footer = scratch("footer", true).inCommand();
        draft.commandsAfter().add(command("Footer Command") + " > " + footer);
        draft.commandsAfter()
                .add("cat " + footer + " >> \""
                        + context.names()
                                .command(context.written(node.settings().get("Output file directory"), name())) + "\"");
        context.note("the footer of " + node.name()
                + " is appended after the file has appeared, by a task that a recovery does not run again by itself");
    }

    /** Runs the command of this setting before the session, and gives the file that has its output. */
    String outputOf(String setting, String extension) {
        return printedBy(setting, extension).path();
    }

    private Scratch printedBy(String setting, String extension) {
        Scratch file = scratch(extension, false);
        draft.commandsBefore().add(command(setting) + " > " + file.inCommand());
        return file;
    }

    private String name() {
        return Stream.of("File Name Override", "Output filename", "File Name")
                .map(node.settings()::get)
                .filter(each -> !each.isEmpty())
                .findFirst()
                .orElse(node.name().toLowerCase(Locale.ROOT) + ".out");
    }

    private Map<String, Object> place(String key, MappingInstance reader, String directory, String name) {
        MappingContext context = draft.context();
        String remote = node.settings().get("Remote Filename");
        return context.server(node, reader)
                .map(link -> YamlTree.map(
                        "connection",
                        link.name(),
                        key,
                        context.names().template((remote.isEmpty() ? name : remote).replace('\\', '/'))))
                .orElseGet(() -> YamlTree.map(key, context.path(directory, name)));
    }

    private String command(String setting) {
        return "(\n" + draft.context().names().command(node.settings().get(setting)) + "\n)";
    }

    /**
     * A file is its run's own, unless it is an input and runs take turns. That one stays, for preview and compare to
     * read.
     */
    private Scratch scratch(String extension, boolean output) {
        String name = draft.context().ownName(node);
        if (!output && !draft.context().names().workflow().hasInstances()) {
            return new Scratch(name + "." + extension, name + "." + extension);
        }
        Scratch own = new Scratch(name + "_${PMWorkflowRunId}." + extension, name + "_${PAWL_RUN_ID}." + extension);
        draft.leftovers().add(own.inCommand());
        return own;
    }

    /** A file between a session and a command, as each of them names it. */
    private record Scratch(String path, String inCommand) {}
}
