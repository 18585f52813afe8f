package dev.pawl.expression;

import dev.pawl.expression.grammar.FormulaBaseVisitor;
import dev.pawl.expression.grammar.FormulaLexer;
import dev.pawl.expression.grammar.FormulaParser;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.antlr.v4.runtime.BaseErrorListener;
import org.antlr.v4.runtime.CharStreams;
import org.antlr.v4.runtime.CommonTokenStream;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.RecognitionException;
import org.antlr.v4.runtime.Recognizer;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.atn.PredictionMode;

/** Makes a tree of a text, through the grammar in Formula.g4. */
final class TermParser extends FormulaBaseVisitor<Term> {
    /** Everything that walks a tree recurses, so this is what keeps the stack safe. */
    static final int MAX_DEPTH = 400;

    private static final Map<String, Value> CONSTANTS = Map.of(
            "TRUE",
            Value.of(true),
            "FALSE",
            Value.of(false),
            "NULL",
            Value.NULL,
            "DD_INSERT",
            Value.of(0),
            "DD_UPDATE",
            Value.of(1),
            "DD_DELETE",
            Value.of(2),
            "DD_REJECT",
            Value.of(3));
    private static final Map<String, Operation> FUNCTIONS =
            Operation.functions().stream().collect(Collectors.toMap(Operation::name, each -> each));

    private int depth;

    private TermParser() {}

    static Term parse(String text) {
        if (text.length() > Value.MAX_TEXT_LENGTH) {
            throw new ExpressionException("it is longer than the limit of " + Value.MAX_TEXT_LENGTH + " characters");
        }
        FormulaParser parser =
                new FormulaParser(new CommonTokenStream(new FormulaLexer(CharStreams.fromString(text)))) {
                    @Override
                    public void enterRecursionRule(ParserRuleContext context, int state, int rule, int precedence) {
                        checkDepth(context.depth() / 2);
                        super.enterRecursionRule(context, state, rule, precedence);
                    }
                };
        parser.getInterpreter().setPredictionMode(PredictionMode.SLL);
        parser.removeErrorListeners();
        parser.addErrorListener(new BaseErrorListener() {
            @Override
            public void syntaxError(
                    Recognizer<?, ?> recognizer,
                    Object symbol,
                    int line,
                    int column,
                    String message,
                    RecognitionException cause) {
                throw new ExpressionException(explain((Token) symbol, text));
            }
        });
        return new TermParser().term(parser.whole().term());
    }

    private static String explain(Token token, String text) {
        if (token.getType() == Token.EOF) {
            return text.isBlank() ? "it is empty" : "it ends too early; is a value or a closing bracket missing?";
        }
        String mend = switch (token.getText().toUpperCase(Locale.ROOT)) {
            case "\"" -> "; strings take single quotes";
            case "'" -> "; this string is never closed";
            case "=" -> "; compare with a single =";
            case "&" -> "; write AND";
            case "!" -> "; write NOT";
            case "IS" -> "; test for NULL with ISNULL(value)";
            case "IN" -> "; write IN(value, first, second)";
            default -> "";
        };
        return "unexpected " + token.getText() + " at character " + (token.getStartIndex() + 1) + mend;
    }

    private static void checkDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new ExpressionException("it nests deeper than the limit of " + MAX_DEPTH + "; split it up");
        }
    }

    private Term term(FormulaParser.TermContext context) {
        checkDepth(++depth);
        Term term = context.accept(this);
        depth--;
        return term;
    }

    @Override
    public Term visitGroup(FormulaParser.GroupContext context) {
        return term(context.term());
    }

    @Override
    public Term visitUnary(FormulaParser.UnaryContext context) {
        Term operand = term(context.term());
        return switch (context.operator.getText()) {
            case "+" -> operand;
            case "-" -> new Term.Call(Operation.NEGATE, List.of(operand));
            default -> new Term.Call(Operation.NOT, List.of(operand));
        };
    }

    @Override
    public Term visitBinary(FormulaParser.BinaryContext context) {
        Operation operation = switch (context.operator.getText().toUpperCase(Locale.ROOT)) {
            case "*" -> Operation.MULTIPLY;
            case "/" -> Operation.DIVIDE;
            case "%" -> Operation.MOD;
            case "+" -> Operation.ADD;
            case "-" -> Operation.SUBTRACT;
            case "||" -> Operation.CONCAT;
            case "<" -> Operation.LESS;
            case "<=" -> Operation.AT_MOST;
            case ">" -> Operation.GREATER;
            case ">=" -> Operation.AT_LEAST;
            case "=" -> Operation.EQUAL;
            case "AND" -> Operation.AND;
            case "OR" -> Operation.OR;
            default -> Operation.UNEQUAL;
        };
        return new Term.Call(operation, List.of(term(context.term(0)), term(context.term(1))));
    }

    @Override
    public Term visitExternal(FormulaParser.ExternalContext context) {
        String text = context.EXTERNAL().getText();
        int dot = text.indexOf('.');
        return new Term.External(
                text.substring(1, dot).toUpperCase(Locale.ROOT),
                text.substring(dot + 1),
                context.arguments() == null ? List.of() : arguments(context.arguments()));
    }

    @Override
    public Term visitNamed(FormulaParser.NamedContext context) {
        String name = context.NAME().getText();
        String upper = name.toUpperCase(Locale.ROOT);
        if (context.arguments() == null) {
            Value constant = CONSTANTS.get(upper);
            return constant == null ? new Term.Name(name) : new Term.Literal(constant);
        }
        Operation function = FUNCTIONS.get(upper);
        if (function == null) {
            throw new ExpressionException(
                    "there is no function " + name + Spelling.hint(name, new TreeSet<>(FUNCTIONS.keySet())));
        }
        List<Term> arguments = function == Operation.COUNT && context.arguments().star != null
                ? List.of(new Term.Literal(Value.of(1)))
                : arguments(context.arguments());
        function.checkCount(arguments.size());
        return new Term.Call(function, arguments);
    }

    @Override
    public Term visitAtom(FormulaParser.AtomContext context) {
        String text = context.token.getText();
        return switch (context.token.getType()) {
            case FormulaLexer.STRING -> new Term.Literal(Value.of(text.substring(1, text.length() - 1)));
            case FormulaLexer.NUMBER ->
                new Term.Literal(
                        text.matches("\\d{1,18}")
                                ? ValueType.INTEGER.parse(text)
                                : Value.of(
                                        ValueType.DECIMAL.parse(text).asNumber().stripTrailingZeros()));
            default -> new Term.Name(text);
        };
    }

    private List<Term> arguments(FormulaParser.ArgumentsContext context) {
        List<Term> arguments = new ArrayList<>();
        for (FormulaParser.TermContext argument : context.term()) {
            arguments.add(term(argument));
        }
        return List.copyOf(arguments);
    }
}
