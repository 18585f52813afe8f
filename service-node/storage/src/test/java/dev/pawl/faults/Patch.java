package dev.pawl.faults;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * A change at the place where a method, or a lambda in it, makes a certain call.
 *
 * @param method as {@code storage.Journal#append}; with {@code *} for any method of the class
 * @param call as {@code DurableFiles.sync}; with {@code @2} after it for the second of several
 */
record Patch(String method, String call, BiConsumer<InsnList, MethodInsnNode> change) {
    private static final String CRASH_POINTS = Type.getInternalName(CrashPoints.class);
    private static final String TEXT = "Ljava/lang/String;";

    static Patch before(String method, String call, AbstractInsnNode... added) {
        return new Patch(method, call, (code, at) -> code.insertBefore(at, copy(added)));
    }

    static Patch after(String method, String call, AbstractInsnNode... added) {
        return new Patch(method, call, (code, at) -> code.insert(at, copy(added)));
    }

    /** The call is made, and taken to have given this. */
    static Patch giving(String method, String call, Object constant) {
        return after(
                method,
                call,
                new InsnNode(constant instanceof Long ? Opcodes.POP2 : Opcodes.POP),
                new LdcInsnNode(constant));
    }

    /** A call that gives nothing is not made. */
    static Patch skipping(String method, String call) {
        return new Patch(method, call, (code, at) -> {
            Type[] arguments = Type.getArgumentTypes(at.desc);
            for (int last = arguments.length - 1; last >= 0; last--) {
                code.insertBefore(at, new InsnNode(arguments[last].getSize() == 2 ? Opcodes.POP2 : Opcodes.POP));
            }
            code.set(at, new InsnNode(at.getOpcode() == Opcodes.INVOKESTATIC ? Opcodes.NOP : Opcodes.POP));
        });
    }

    static AbstractInsnNode[] reach(String point) {
        return new AbstractInsnNode[] {new LdcInsnNode(point), crashPoints("reach", TEXT)};
    }

    /** Only while a {@code long} field of the method's object is positive. */
    static AbstractInsnNode[] reachIfPositive(String type, String field, String point) {
        return new AbstractInsnNode[] {
            new VarInsnNode(Opcodes.ALOAD, 0),
            new FieldInsnNode(Opcodes.GETFIELD, internalName(type), field, "J"),
            new LdcInsnNode(point),
            crashPoints("reachIfPositive", "J" + TEXT)
        };
    }

    static AbstractInsnNode[] reachOnceAfter(String earlier, String point) {
        return new AbstractInsnNode[] {
            new LdcInsnNode(earlier), new LdcInsnNode(point), crashPoints("reachOnceAfter", TEXT + TEXT)
        };
    }

    static AbstractInsnNode[] sleep(long nanos) {
        return new AbstractInsnNode[] {
            new LdcInsnNode(nanos),
            new MethodInsnNode(Opcodes.INVOKESTATIC, "java/util/concurrent/locks/LockSupport", "parkNanos", "(J)V")
        };
    }

    String type() {
        return internalName(method.split("#")[0]);
    }

    /** Fails if the call is no longer there, so that no test goes on without its fault. */
    byte[] apply(byte[] original) {
        ClassNode type = new ClassNode();
        new ClassReader(original).accept(type, 0);
        String[] wanted = call.split("@");
        List<Runnable> places = new ArrayList<>();
        for (MethodNode candidate : type.methods.stream().filter(this::isMeant).toList()) {
            for (AbstractInsnNode step : candidate.instructions) {
                if (step instanceof MethodInsnNode made
                        && (made.owner.replaceAll(".*[/$]", "") + "." + made.name).equals(wanted[0])) {
                    places.add(() -> change.accept(candidate.instructions, made));
                }
            }
        }
        if (places.isEmpty() || (wanted.length == 1 && places.size() > 1)) {
            throw new AssertionError(method + " has " + places.size() + " calls of " + call + "; mend Patches");
        }
        places.get(wanted.length == 1 ? 0 : Integer.parseInt(wanted[1]) - 1).run();
        ClassWriter patched = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.accept(patched);
        return patched.toByteArray();
    }

    private boolean isMeant(MethodNode candidate) {
        String name = method.split("#")[1];
        return List.of("*", candidate.name).contains(name) || candidate.name.startsWith("lambda$" + name + "$");
    }

    private static String internalName(String type) {
        return "dev/pawl/" + type.replace('.', '/');
    }

    private static MethodInsnNode crashPoints(String name, String arguments) {
        return new MethodInsnNode(Opcodes.INVOKESTATIC, CRASH_POINTS, name, "(" + arguments + ")V");
    }

    private static InsnList copy(AbstractInsnNode... steps) {
        InsnList code = new InsnList();
        Stream.of(steps).forEach(step -> code.add(step.clone(null)));
        return code;
    }
}
