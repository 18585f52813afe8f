package dev.pawl.client.pmcmd;

import dev.pawl.client.NamedWorkflow;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One command, parsed. Flags come in any order.
 *
 * @param name of the workflow, task or folder; empty if there is none
 */
record Invocation(Verb verb, Map<Flag, String> flags, String name) {
    static Invocation parse(List<String> words) {
        Iterator<String> rest = words.iterator();
        Verb verb = Verb.named(rest.next());
        Map<Flag, String> flags = new EnumMap<>(Flag.class);
        List<String> names = new ArrayList<>();
        while (rest.hasNext()) {
            String word = rest.next();
            if (word.startsWith("-")) {
                Flag flag = Flag.spelled(word)
                        .filter(verb::accepts)
                        .orElseThrow(() -> usage(verb, "It does not take the option [" + word + "]."));
                if (flag.takesValue() && !rest.hasNext()) {
                    throw usage(verb, "The option [" + word + "] needs a value.");
                }
                String value = flag.takesValue() ? rest.next() : "";
                if (!flags.computeIfAbsent(flag, first -> value).equals(value)) {
                    throw usage(verb, "The option [" + flag + "] has two values.");
                }
            } else if (!word.isEmpty()) {
                // An empty word is a script's quoted variable that was meant to hold an option.
                names.add(word);
            }
        }
        for (List<Flag> alternatives : Flag.ALTERNATIVES) {
            if (alternatives.stream().filter(flags::containsKey).count() > 1) {
                throw usage(verb, "Give only one of " + alternatives + ".");
            }
        }
        int most = verb.about.isNamed() ? 1 : 0;
        if (names.size() > most || (names.size() < most && verb != Verb.HELP)) {
            // The words are not repeated, as one may be half of a password.
            throw usage(verb, "It takes " + most + " name(s), and has " + names.size() + ". Is a variable empty?");
        }
        if (verb.about == Verb.About.TASK && !flags.containsKey(Flag.WORKFLOW)) {
            throw usage(verb, "It needs [" + Flag.WORKFLOW + "].");
        }
        return new Invocation(verb, flags, names.isEmpty() ? "" : names.get(0));
    }

    /** The words of a typed line. Quotes of either kind hold spaces together. */
    static List<String> words(String line) {
        List<String> words = new ArrayList<>();
        Matcher word = Pattern.compile("\"([^\"]*)\"|'([^']*)'|(\\S+)").matcher(line);
        while (word.find()) {
            words.add(
                    word.group(3) == null
                            ? word.group().substring(1, word.group().length() - 1)
                            : word.group());
        }
        return words;
    }

    NamedWorkflow workflow(FoundService found, String defaultFolder) {
        String service = found.service().getService();
        return new NamedWorkflow(
                found.client(),
                get(Flag.FOLDER).orElse(defaultFolder),
                get(Flag.WORKFLOW).orElse(name),
                service.equals(found.main()) ? "" : service,
                get(Flag.INSTANCE),
                get(Flag.RUN_ID).map(text -> number(Flag.RUN_ID.toString(), text)));
    }

    /** As it was typed; empty for a command about the whole workflow. */
    String task() {
        return verb.about == Verb.About.TASK ? name : "";
    }

    boolean has(Flag flag) {
        return flags.containsKey(flag);
    }

    Optional<String> get(Flag flag) {
        return Optional.ofNullable(flags.get(flag));
    }

    static long number(String what, String text) {
        if (!text.matches("\\d{1,15}")) {
            throw Exit.USAGE.because("[" + what + "] must be a whole number, and is [" + text + "].");
        }
        return Long.parseLong(text);
    }

    private static Exit.Failure usage(Verb verb, String problem) {
        return Exit.USAGE.because("Bad use of " + verb + ". " + problem + " Try: pmcmd help " + verb);
    }
}
