package dev.pawl.connectors.cobol;

import com.google.common.primitives.Ints;
import dev.pawl.connectors.cobol.grammar.CopybookLexer;
import dev.pawl.connectors.cobol.grammar.CopybookParser;
import dev.pawl.spi.SessionException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.BaseErrorListener;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Recognizer;
import org.antlr.v4.runtime.Token;

/** Reads a copybook, in the fixed form of punched cards or in free form. */
final class Copybook {
    private static final int INDICATOR = 6;
    private static final int LAST_COLUMN = 72;
    private static final int LAST_LEVEL = 49;
    private static final int ALONE = 77;
    private static final Pattern CARD = Pattern.compile("\\s*|\\S{6}|( {6}|\\S{6})[ */Dd-].*|.{6}[*/].*|\\s*\\*.*");

    private Copybook() {}

    /** A group of its records, of which each after the first redefines that. */
    static Item read(String text, String file) {
        List<String> lines =
                text.replace("\uFEFF", "").replace("\t", " ".repeat(8)).lines().toList();
        if (!lines.stream().allMatch(CARD.asMatchPredicate())) {
            return parse(lines, file);
        }
        try {
            return parse(cards(lines), file);
        } catch (SessionException asCards) {
            // Free form that is indented looks the same, until a line runs past column 72.
            try {
                return parse(lines, file);
            } catch (SessionException asFree) {
                throw asCards;
            }
        }
    }

    /** Each line's code. A continued line takes in its continuation, which leaves an empty line. */
    private static List<String> cards(List<String> lines) {
        List<String> code = new ArrayList<>();
        int last = 0;
        for (String line : lines) {
            char indicator =
                    line.length() > INDICATOR && !line.stripLeading().startsWith("*") ? line.charAt(INDICATOR) : '*';
            String area = indicator == '*' ? "" : line.substring(INDICATOR + 1, Math.min(line.length(), LAST_COLUMN));
            code.add(indicator == ' ' ? area : "");
            if (indicator == '-') {
                code.set(
                        last,
                        code.get(last).stripTrailing() + area.stripLeading().replaceFirst("^['\"]", ""));
            } else if (indicator == ' ' && !area.isBlank()) {
                last = code.size() - 1;
            }
        }
        return code;
    }

    private static Item parse(List<String> lines, String file) {
        BaseErrorListener refusing = new BaseErrorListener() {
            @Override
            public void syntaxError(
                    Recognizer<?, ?> parser,
                    Object symbol,
                    int line,
                    int column,
                    String message,
                    RecognitionException e) {
                String near = symbol instanceof Token token
                        ? token.getText()
                        : lines.get(Math.min(line, lines.size()) - 1).strip();
                throw new SessionException("%s:%d: %s"
                        .formatted(
                                file,
                                line,
                                near.equalsIgnoreCase("COPY")
                                        ? "put the other copybook's lines in the place of COPY"
                                        : near.equals("<EOF>")
                                                ? "the last entry has no period"
                                                : "the copybook cannot be read at " + near
                                                        + "; is a period missing before it?"));
            }
        };
        CopybookLexer lexer = new CopybookLexer(CharStreams.fromString(lines.stream()
                .map(line -> line.stripLeading().startsWith("*") ? "" : line)
                .collect(Collectors.joining("\n"))));
        CopybookParser parser = new CopybookParser(new CommonTokenStream(lexer));
        for (Recognizer<?, ?> each : List.of(lexer, parser)) {
            each.removeErrorListeners();
            each.addErrorListener(refusing);
        }
        return tree(parser.copybook().entry(), file);
    }

    private static Item tree(List<CopybookParser.EntryContext> entries, String file) {
        Item root = new Item(0, "", file);
        Deque<Item> open = new ArrayDeque<>(List.of(root));
        for (CopybookParser.EntryContext entry : entries) {
            String name = entry.name == null || entry.name.getText().equalsIgnoreCase("FILLER")
                    ? ""
                    : name(entry.name.getText());
            Item item = new Item(number(entry.level), name, file + ":" + entry.level.getLine());
            if (item.level == 66 || item.level == 88) {
                continue;
            } else if (item.level < 1 || item.level > LAST_LEVEL) {
                throw item.fault(
                        item.level == ALONE
                                ? "has level 77, which is no part of a record"
                                : "has a level that COBOL lacks");
            }
            while (open.element().level >= item.level) {
                open.pop();
            }
            Item parent = open.element();
            item.usage = parent.usage;
            item.signLeads = parent.signLeads;
            item.signSeparate = parent.signSeparate;
            item.synchronised = parent.synchronised;
            entry.clause().forEach(clause -> apply(clause, item));
            if (item.level == 1 && !root.children.isEmpty()) {
                item.redefines = root.children.get(0).name.isEmpty() ? "FILLER" : root.children.get(0).name;
            }
            parent.children.add(item);
            open.push(item);
        }
        if (root.children.isEmpty()) {
            throw new SessionException(file + " describes no record");
        }
        return root;
    }

    private static void apply(CopybookParser.ClauseContext clause, Item item) {
        if (clause instanceof CopybookParser.RedefinesContext redefines) {
            item.redefines = name(redefines.NAME().getText());
        } else if (clause instanceof CopybookParser.PictureContext picture) {
            item.picture = picture.SYMBOLS().getText().toUpperCase(Locale.ROOT);
        } else if (clause instanceof CopybookParser.UsageContext usage) {
            item.usage = usage.STORAGE().getText().toUpperCase(Locale.ROOT).replace("UTATIONAL", "");
        } else if (clause instanceof CopybookParser.SignContext sign) {
            item.signLeads = sign.LEADING() != null;
            item.signSeparate = sign.SEPARATE() != null;
        } else if (clause instanceof CopybookParser.OccursContext occurs) {
            item.most = number(occurs.counts.get(occurs.counts.size() - 1));
            item.least = occurs.counts.size() > 1 ? number(occurs.counts.get(0)) : 0;
            item.dependsOn = occurs.reference() == null
                    ? List.of()
                    : occurs.reference().NAME().stream()
                            .map(each -> name(each.getText()))
                            .toList();
            if (item.most == 0 || (occurs.counts.size() > 1 && item.dependsOn.isEmpty())) {
                throw item.fault("must occur at least once, and a varying number of times only with DEPENDING ON");
            }
        }
        item.synchronised |= clause instanceof CopybookParser.SyncContext;
    }

    /** Without the colons of a tag that COPY REPLACING would fill. */
    static String name(String written) {
        return written.replace(":", "").replace('-', '_');
    }

    private static int number(Token digits) {
        return Objects.requireNonNullElse(Ints.tryParse(digits.getText()), Integer.MAX_VALUE);
    }
}
