package io.millrace.rules.reconcile;

import io.millrace.engine.change.ChangeView;
import io.millrace.rules.expr.Side;
import java.util.List;

/** How keys compare, by the tables that have been seen so far. The reconciler's thread owns it. */
final class Keys {
    private final KeyColumns left;
    private final KeyColumns right;
    private final Runnable onLoosened;
    private KeyEquality equality;

    /**
     * Goes on from the stored traits.
     *
     * @param onLoosened is called when keys that differed have become equal, and must file the windows anew
     */
    Keys(ReconcileSpec spec, List<Integer> stored, Collations collations, Runnable onLoosened) {
        left = new KeyColumns(Side.LEFT, spec.left().key(), collations);
        right = new KeyColumns(Side.RIGHT, spec.right().key(), collations);
        this.onLoosened = onLoosened;
        equality = KeyEquality.of(spec, stored);
    }

    /** Is told of each change before its key is folded. */
    void learn(Side side, ChangeView change) {
        KeyEquality before = equality;
        equality = (side == Side.LEFT ? left : right)
                .widen(before, change.source(), change.rows().layout());
        if (!equality.equals(before) && !equality.foldsLike(before)) {
            onLoosened.run();
        }
    }

    JoinKey fold(JoinKey spelled) {
        return equality.fold(spelled);
    }

    /** What a commit stores. */
    List<Integer> traits() {
        return equality.traits();
    }
}
