"""Each language's symbols and edges, from text to graph with no store."""

import json
import re
from textwrap import dedent

import pytest

from noesis_assets.graph.build_files import BuildFacts, include_paths
from noesis_assets.graph.graph import Graph
from noesis_assets.parsing.languages import LANGUAGES, language_of
from noesis_assets.parsing.reader import outline_of
from noesis_assets.parsing.tokens import Tokens
from tests.support.relinking import differing, relinked, rows_of, without


class Linked:
    """Takes files as one text, each after a line `--- path`."""

    def __init__(self, project, **facts):
        _, *parts = re.split(r"^--- (.+)\n", dedent(project), flags=re.M)
        texts = dict(zip(parts[::2], parts[1::2], strict=True))
        outlines = {path: outline_of(text, language_of(path)) for path, text in texts.items()}
        graph = Graph(
            "s", {path: outline.declarations for path, outline in outlines.items()}, BuildFacts(**facts)
        )
        self._files = {
            path: (outline.declarations, sorted(outline.calls)) for path, outline in outlines.items()
        }
        self.symbols = {symbol.symbol_id: symbol for symbol in graph.symbols_in(outlines)}
        self.edges = {
            edge for path, outline in outlines.items() for edge in graph.edges_of(path, outline.calls)
        }

    def assert_that_edits_relink_enough(self):
        """Takes out each declaration and each file in turn, and puts it back."""
        whole, spared = self._files, 0
        for path, (declarations, calls) in whole.items():
            cuts = [whole | {path: without(declarations, calls, n)} for n in range(1, len(declarations))]
            for cut in (*cuts, {other: file for other, file in whole.items() if other != path}):
                redone = relinked(whole, cut) & relinked(cut, whole)
                assert differing(rows_of(whole), rows_of(cut)) <= redone, (path, cut.get(path))
                spared += len(whole) - len(redone)
        assert spared

    def names(self, kind):
        return sorted(symbol.name for symbol in self.symbols.values() if symbol.kind == kind)

    def pairs(self, kind):
        return {
            f"{self.symbols[a].name} > {self.symbols[b].name}" for a, b, found in self.edges if found == kind
        }

    def called_paths(self):
        return sorted(self.symbols[b].sites[0][0] for _, b, kind in self.edges if kind == "calls")


def lines(text):
    return {line.strip() for line in text.strip().split("\n")}


def test_cpp():
    linked = Linked("""
        --- include/db/store.h
        namespace db {
        class DB_EXPORT Status { public: bool ok() const { return true; } static Status OK(); };
        class LOCKABLE CAPABILITY("x") Table final : public Base<int> {
         public:
          virtual Status Get(int key) EXCLUSIVE_LOCKS_REQUIRED(mu_) = 0;
          int size() const;
          Status status_ GUARDED_BY(mu_);
        };
        class __declspec(dllexport) Store : public Table {
         public:
          explicit Store(int size);
          Status Put(int key, int value = 0);
          Status Put(const char* key, int size, int value);
          std::unique_ptr<Table> table_;
          std::vector<Table*> older_;
        };
        DB_API const char* Version();
        }
        --- src/store.cc
        #include "db/store.h"
        namespace db {
        namespace { void Check() {} }
        Store::Store(int n)
        #if FAST
          : size_(n)
        #else
          : size_(2 * n)
        #endif
        { Check(); }
        Status Store::Put(int k, int v) {
          if (!table_->Get(k).ok()) return Status::OK();
          std::string name;
          name.size();
          return Put("", 0, v);
        }
        Status Store::Put(const char* k, int n, int v) { for (auto* t : older_) t->size(); return status_; }
        const char* Version() { return ""; }
        }
        --- src/main.cc
        #include <db/store.h>
        using namespace db;
        static void Check() {}
        int main() { Store store(1); store.Put(1); store.size(); Check(); auto Version = [] {}; Version(); }
    """)
    assert linked.names("class") == ["db::Status", "db::Store", "db::Table"]
    assert linked.names("function").count("db::Store::Put") == 2
    assert [s.sites[0][0] for s in linked.symbols.values() if s.name == "db::Version"] == ["src/store.cc"]
    assert linked.pairs("calls") == lines("""
        db::Store::Store > db::Check
        db::Store::Put > db::Table::Get
        db::Store::Put > db::Status::ok
        db::Store::Put > db::Status::OK
        db::Store::Put > db::Store::Put
        db::Store::Put > db::Table::size
        main > db::Store::Store
        main > db::Store::Put
        main > db::Table::size
        main > Check
    """)
    assert linked.pairs("inherits") == {"db::Store > db::Table"}
    assert linked.pairs("includes") == {f"src/{name}.cc > include/db/store.h" for name in ("store", "main")}
    assert {"db > db::Store", "db::Store > db::Store::Put", "src/store.cc > db::Store::Put"} <= linked.pairs(
        "contains"
    )
    linked.assert_that_edits_relink_enough()


def test_c():
    linked = Linked("""
        --- api.h
        #ifdef __cplusplus
        extern "C" {
        #endif
        API_EXTERN int start(int flags);
        void twice(void);
        #define RETRY(x) do { log_retry(); x; } while (0)
        typedef struct { int (*start)(int); } hooks_t;
        #ifdef __cplusplus
        }
        #endif
        --- a/one.c
        #include "api.h"
        static int helper(void) { return 1; }
        void log_retry(void) {}
        int WINAPI start(int flags) { return helper(); }
        void twice(void) {}
        --- b/two.c
        #include "api.h"
        void twice(void) {}
        --- c/main.c
        #include "api.h"
        #if 0
        void dead(void) { this isn't code
        #endif
        void run(hooks_t* hooks, int (*start)(int)) { hooks->start(1); start(2); helper(); twice(); }
        int main(void) { RETRY(start(0)); }
    """)
    assert linked.names("function") == ["helper", "log_retry", "main", "run", "start", "twice", "twice"]
    assert linked.names("class") == ["hooks_t"]
    assert linked.pairs("calls") == {"start > helper", "main > start", "main > log_retry"}
    linked.assert_that_edits_relink_enough()


def test_compile_commands_decide_between_headers():
    project = """
        --- v1/conf.h
        static int level(void) { return 1; }
        --- v2/conf.h
        static int level(void) { return 2; }
        --- src/main.c
        #include <conf.h>
        int main(void) { return level(); }
    """
    assert Linked(project).called_paths() == []
    entry = {
        "directory": "/elsewhere/build",
        "file": "../src/main.c",
        "command": 'cc -I "../v2" -I/usr/include -c x',
    }
    paths = include_paths(json.dumps([entry]), {"src/main.c"})
    assert Linked(project, include_paths=paths).called_paths() == ["v2/conf.h"]


def test_python():
    linked = Linked("""
        --- src/shop/__init__.py
        from .cart import Cart
        --- src/shop/json.py
        def dumps(value): ...
        --- src/shop/cart.py
        import json
        from . import prices as p
        class Base:
            def save(self): json.dumps(self)
        class Cart(Base):
            def __init__(self, till: "p.Till | None"):
                self.till = till
            def total(self, items, save):
                save(); items.ring(); self.save(); super().save(); self.till.ring()
        --- src/shop/prices.py
        class Till:
            def ring(self): ...
        def tills() -> list[Till]: ...
        --- run.py
        import shop.prices
        from shop import Cart
        def main():
            cart = Cart(None)
            cart.total([], print)
            for till in shop.prices.tills():
                till.ring()
        main()
    """)
    assert linked.pairs("calls") == lines("""
        Cart.total > Base.save
        Cart.total > Till.ring
        main > Cart.__init__
        main > Cart.total
        main > tills
        main > Till.ring
        run.py > main
    """)
    assert linked.pairs("inherits") == {"Cart > Base"}
    assert {"src/shop/cart.py > src/shop/prices.py", "run.py > src/shop/__init__.py"} <= linked.pairs(
        "imports"
    )
    linked.assert_that_edits_relink_enough()


def test_javascript_and_typescript():
    linked = Linked("""
        --- lib/old.js
        function pad(text) {}
        exports.trim = function (text) { return pad(text) }
        --- lib/shape.ts
        export interface Drawable { draw(): void }
        export default class Shape implements Drawable { draw() {} }
        export const area = (shape: Shape) => { shape.draw() }
        --- lib/index.ts
        export * from "./shape.js"
        --- app.tsx
        import Figure from "./lib/shape"
        import { area as size } from "./lib"
        const { trim } = require("./lib/old")
        namespace ui {
          export class Circle extends Figure {
            constructor(private inner: Figure) { super() }
            paint(all: Figure[]) { this.inner.draw(); all.draw(); size(this); trim("") }
          }
        }
        function show(size) { size(); new ui.Circle(null).paint([]); return <p/> }
    """)
    assert linked.pairs("calls") == lines("""
        trim > pad
        area > Shape.draw
        ui.Circle.constructor > Shape
        ui.Circle.paint > Shape.draw
        ui.Circle.paint > area
        ui.Circle.paint > trim
        show > ui.Circle.constructor
        show > ui.Circle.paint
    """)
    assert linked.pairs("inherits") == {"Shape > Drawable", "ui.Circle > Shape"}
    assert {pair for pair in linked.pairs("imports") if "app" in pair} == {
        f"app.tsx > lib/{name}" for name in ("shape.ts", "index.ts", "old.js")
    }
    linked.assert_that_edits_relink_enough()


@pytest.mark.parametrize(
    ("exporting", "importing"),
    [
        ("function run(x) {}; module.exports = run", "const a = require('./a')"),
        ("module.exports = function (x) {}", "const a = require('./a')"),
        ("module.exports = (x) => {}", "import a from './a'"),
        ("export default function run(x) {}", "import a from './a'"),
        ("const run = (x) => {}; export default run", "import a from './a'"),
        ("function run(x) {}; export { run as a }", "import { a } from './a'"),
    ],
)
@pytest.mark.parametrize("suffix", ["js", "ts"])
def test_a_function_that_is_exported_under_another_name(exporting, importing, suffix):
    linked = Linked(f"""
        --- a.{suffix}
        {exporting}
        function unused() {{}}
        --- b.{suffix}
        {importing}
        function go() {{ a(1) }}
    """)
    assert linked.called_paths() == [f"a.{suffix}"]
    linked.assert_that_edits_relink_enough()


def test_go():
    project = """
        --- log/log.go
        package log
        func Print() {}
        --- store/store.go
        package store
        type Base struct{}
        type Store struct { Base; items []*Item }
        type Item struct{}
        func Open() (*Store, error) { return &Store{}, nil }
        --- store/methods.go
        package store
        func (b Base) Close() {}
        func (i *Item) Drop() {}
        func (s *Store) Clear() { for _, item := range s.items { item.Drop() } }
        --- main.go
        package main
        import ( "log"; db "example.invalid/app/store" )
        func main() { s, err := db.Open(); s.Clear(); s.Close(); log.Print() }
    """
    for facts in ({"go_modules": {"example.invalid/app": ""}}, {}):
        linked = Linked(project, **facts)
        assert linked.pairs("calls") == lines("""
            store.Store.Clear > store.Item.Drop
            main.main > store.Open
            main.main > store.Store.Clear
            main.main > store.Base.Close
        """)
        assert linked.pairs("inherits") == {"store.Store > store.Base"}
    linked.assert_that_edits_relink_enough()


def test_rust():
    linked = Linked("""
        --- src/lib.rs
        mod shapes;
        use crate::shapes::{self, Circle as Round, unit::*};
        pub fn run() -> Result<(), ()> { let c = Round::new(1)?; c.draw(); shapes::reset(); one(); Ok(()) }
        #[cfg(test)]
        mod tests { use super::*; fn works() { run().unwrap(); } }
        --- src/shapes.rs
        pub mod unit;
        pub trait Draw { fn draw(&self) {} }
        pub struct Circle { inner: Box<Circle> }
        impl Circle {
            pub fn new(r: u8) -> Result<Self, ()> { Self::check(r) }
            fn check<'a>(r: u8) {}
            fn grow(&self) { self.inner.grow() }
        }
        impl Draw for Circle {}
        pub fn reset() {}
        --- src/shapes/unit.rs
        pub fn one() { super::reset() }
    """)
    assert linked.pairs("calls") == lines("""
        run > Circle::new
        run > Draw::draw
        run > reset
        run > one
        tests::works > run
        Circle::new > Circle::check
        Circle::grow > Circle::grow
        one > reset
    """)
    assert linked.pairs("inherits") == {"Circle > Draw"}
    linked.assert_that_edits_relink_enough()


def test_java():
    linked = Linked("""
        --- src/com/shop/Cart.java
        package com.shop;
        public class Cart extends Basket {
          public Cart(int size) {}
          public Item first() { clear(); return null; }
          public static void reset() {}
        }
        --- src/com/shop/Basket.java
        package com.shop;
        class Basket { void clear() {} void clear(int from) {} }
        class Item { void sell() {} }
        --- src/app/Main.java
        package app;
        import com.shop.*;
        import static com.shop.Cart.reset;
        import java.util.List;
        class Main {
          void run(List<Cart> carts) { new Cart(1); carts.get(0).first().sell(); carts.clear(); reset(); }
        }
    """)
    assert linked.pairs("calls") == lines("""
        com.shop.Cart.first > com.shop.Basket.clear
        app.Main.run > com.shop.Cart.Cart
        app.Main.run > com.shop.Cart.first
        app.Main.run > com.shop.Item.sell
        app.Main.run > com.shop.Cart.reset
    """)
    assert linked.names("namespace") == ["app", "com", "com.shop"]
    linked.assert_that_edits_relink_enough()


def test_cycles_end():
    linked = Linked("""
        --- a.py
        from b import *
        from b import x
        class A(B): ...
        def f(): x(); y(); A().z()
        --- b.py
        from a import *
        from a import x
        class B(A): ...
    """)
    assert linked.pairs("calls") == {"f > A"}


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.grammar)
def test_garbage_and_deep_nesting_are_survived(language):
    nested = "".join(f"class C{n} {{ void f() {{ " for n in range(400))
    for text in ("}{)(\x01é'\"`/*#if\n#else\n" * 50, nested + "}" * 800, "x" + ".f()" * 3000, "(" * 20_000):
        linked = Linked(f"--- a.{language.suffixes.split()[0]}\n{text}")
        assert len(linked.names("file")) == 1


def canonical(path, text):
    outline = outline_of(text, language_of(path))
    return Tokens(text.encode(), outline.literals, path.endswith(".py")).code(0, len(text.encode()))


@pytest.mark.parametrize(
    ("path", "text", "same", "different"),
    [
        (
            "a.cc",
            '// one two\n// three\nint* f(int a,int b){return g("x y",a-b);}',
            '// one\n// two three\nint *f(int a,\n\tint b)\n{\n  return g("x y", a - b);\n}\n',
            ['"x  y"', "a--b", "three four"],
        ),
        (
            "a.py",
            'def f(a):\n  """One\n  two."""\n  if a:\n    g(a, 1)\n    h()\n',
            'def f( a ):\n\n\t"""One two."""\n\tif \\\n a:\n\t\tg(a,\n1)\n\t\th()\n',
            ["\n  h()", "two!"],
        ),
    ],
)
def test_layout_does_not_count_but_tokens_do(path, text, same, different):
    assert canonical(path, text) == canonical(path, same)
    originals = ['"x y"', "a-b", "three"] if path == "a.cc" else ["\n    h()", "two."]
    for old, new in zip(originals, different, strict=True):
        assert canonical(path, text.replace(old, new)) != canonical(path, text)
