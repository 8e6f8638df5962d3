; Division that truncates toward zero, for a constant divisor.
(define-fun quot ((a Int) (b Int)) Int (ite (>= a 0) (div a b) (- (div (- a) b))))
(define-fun least ((a Int) (b Int)) Int (ite (< a b) a b))
(define-fun most ((a Int) (b Int)) Int (ite (< a b) b a))

; Whether a / b >= c, multiplied out so that it stays linear when c is a constant.
(define-fun reaches+ ((a Int) (b Int) (c Int)) Bool (ite (> c 0) (>= a (* c b)) (> a (* (- c 1) b))))
(define-fun reaches ((a Int) (b Int) (c Int)) Bool (ite (> b 0) (reaches+ a b c) (reaches+ (- a) (- b) c)))

; A date is a month, counted from January of the year 0, and a day of that month.
(define-fun leap ((y Int)) Bool (and (= (mod y 4) 0) (or (distinct (mod y 100) 0) (= (mod y 400) 0))))
(define-fun length ((m Int)) Int
  (let ((k (mod m 12)))
    (ite (= k 1) (ite (leap (div m 12)) 29 28) (ite (or (= k 3) (= k 5) (= k 8) (= k 10)) 30 31))))
(define-fun months ((m1 Int) (d1 Int) (m2 Int) (d2 Int)) Int
  (- m2 m1 (ite (> (least d1 (length m2)) d2) 1 0)))
(define-fun days ((m Int) (d Int)) Int
  (let ((y (div (- m 2) 12)) (k (mod (- m 2) 12)))
    (+ (* 365 y) (div y 4) (- (div y 100)) (div y 400) (div (+ (* 153 k) 2) 5) d (- 719469))))
