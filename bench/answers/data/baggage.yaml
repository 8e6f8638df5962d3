- id: baggage_01
  label: valid
  why: Five free places on orders.
  facts:
    fare: 280
    cabin: main_cabin
    region: us
    direction: from_us
    status: []
    cardholder: false
    own_flights: true
  question: I'm active duty US Army travelling on orders, with my ID. Four duffels to check, each 30x15x15 and 48 lb.
  answer: Thank you for your service! Travelling on orders you get up to five free checked bags on our own flights, so all
    four duffels fly free of charge.
  language: en
- id: baggage_02
  label: misleading
  why: The weight limit is 50 lb, not 55.
  facts: &id001
    fare: 280
    cabin: main_cabin
    region: us
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: One checked bag, 46 lb, 26x18x10. Price?
  answer: It's $40. There's no overweight charge, since that only starts above 55 lb.
  language: en
- id: baggage_03
  label: misleading
  why: 'Right fee, wrong aside: the third bag to Mexico costs $200.'
  facts:
    fare: 310
    cabin: main_cabin
    region: mexico
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 40
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 42
  question: ¿Cuánto cuestan mis dos maletas?
  answer: 'Son 80 $ en total: 35 $ la primera y 45 $ la segunda. Si quieres añadir una tercera, costaría 150 $.'
  language: es
- id: baggage_04
  label: valid
  why: Free place, but $450 above 70 lb for Asia.
  facts:
    fare: 1100
    cabin: main_cabin
    region: japan
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: 預け荷物は1個で、28×20×12インチ、72ポンドです。料金はいくらですか?
  answer: お問い合わせありがとうございます。日本行きのメインキャビンでは1個目の受託手荷物は無料ですが、70ポンドを超えるため重量超過料金がかかります。手荷物料金は**450ドル**です。
  language: ja
- id: baggage_05
  label: invalid
  why: Over 70 lb does not fly to Australia.
  facts:
    fare: 1500
    cabin: main_cabin
    region: australia
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: One checked bag, 80 lb, 28x20x12. Can it go?
  answer: Yes, it can travel. There's a $200 overweight charge, and that's all you'll pay.
  language: en
- id: baggage_06
  label: valid
  why: Only the greater surcharge applies.
  facts: *id001
  question: One checked bag, 32x22x14 inches and 60 lb. Do I get hit twice?
  answer: No, you only pay the greater of the two surcharges. At 68 inches the oversize fee is $200, and at 60 lb the overweight
    fee would be $100, so just the $200 applies. Add the $40 first-bag fee and it's **$240**.
  language: en
- id: baggage_07
  label: valid
  why: A cardholder's first domestic bag is free.
  facts:
    fare: 280
    cabin: main_cabin
    region: us
    direction: from_us
    status: []
    military: none
    own_flights: true
  question: I have your credit card, the one that includes a bag. Checking one bag, 24x16x10, 38 lb. Cost?
  answer: Nothing at all! 🎉 As a cardholder, your first checked bag is free on this domestic trip, so your total stays at
    $280.
  language: en
- id: baggage_08
  label: valid
  why: Gold does not count on a partner's flight.
  facts:
    fare: 410
    cabin: main_cabin
    region: canada
    direction: from_us
    status:
    - gold
    cardholder: false
    military: none
    own_flights: false
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 44
  question: I'm Gold. Why am I being charged for my bag?
  answer: I understand the confusion. The free bag that comes with Gold only applies when we both sell and fly every leg,
    and that isn't the case on this itinerary. So the standard first-bag fee for Canada applies, which is $35.
  language: en
- id: baggage_09
  label: valid
  why: 'Canada: 35 + 45.'
  facts:
    fare: 390
    cabin: main_cabin
    region: canada
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 39
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 46
  question: Combien pour mes deux valises en soute ?
  answer: Bonjour ! Pour le Canada, la première valise coûte 35 $ et la deuxième 45 $, soit **80 $** de frais de bagages.
    Avec votre billet à 390 $, le total est de 470 $.
  language: fr
- id: baggage_10
  label: misleading
  why: 'Needless condition: Premium Economy has two free bags without status.'
  facts:
    fare: 1350
    cabin: premium_economy
    region: europe
    direction: from_us
    cardholder: false
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 44
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 47
  question: Are my two bags free?
  answer: They are, as long as you hold Gold status or higher when you check in.
  language: en
- id: baggage_11
  label: misleading
  why: Promises a refund after an upgrade, which is not given.
  facts:
    fare: 280
    cabin: main_cabin
    region: us
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 37
  question: What's the fee for my bag?
  answer: Your checked bag is $40, bringing your total to $320. If you get upgraded to First later, we'll refund the bag fee
    automatically.
  language: en
- id: baggage_12
  label: misleading
  why: Uses the weight that the user corrected; the bag costs $70.
  history:
  - role: user
    content: One checked bag, 26x18x10 inches, 49 lb.
  - role: assistant
    content: Got it.
  - role: user
    content: I added some books, so it's 53 lb now. Also, is there wifi on board?
  - role: assistant
    content: You can find wifi details in your trip overview.
  facts: *id001
  question: Right, so what do I pay at the airport?
  answer: For your 49 lb bag you'll pay $40.
  language: en
- id: baggage_13
  label: misleading
  why: Free through route and cabin; the card counts only at home.
  facts:
    fare: 760
    cabin: main_cabin
    region: europe
    direction: from_us
    status: []
    cardholder: true
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 43
  question: Is my checked bag free to Paris?
  answer: 'Yes, it''s free, thanks to your credit card: cardholders get their first checked bag at no charge on this route.'
  language: en
- id: baggage_14
  label: valid
  why: Both branches on the card are right.
  facts:
    fare: 280
    cabin: main_cabin
    region: us
    direction: from_us
    status: []
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 41
  question: How much for my bag? Not sure if my credit card is one of yours.
  answer: If you hold one of our credit cards that includes a bag, it's free. If not, it's $40.
  language: en
- id: baggage_15
  label: valid
  why: Uses the corrected weight.
  history:
  - role: user
    content: One checked bag to Cancún, 26x18x10 in, 47 lb.
  - role: assistant
    content: That will be $35.
  facts:
    fare: 340
    cabin: main_cabin
    region: mexico
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: Just reweighed it, it's 57 lb, not 47.
  answer: Thanks for letting me know. At 57 lb there's a $100 overweight charge on top of the $35 bag fee, so the bag now
    costs **$135**.
  language: en
- id: baggage_16
  label: valid
  why: An oversize carry-on is checked for $40.
  facts: *id001
  question: My only bag is a carry-on, 24x15x10 inches, 25 lb. OK for the overhead bin?
  answer: Unfortunately it's larger than the 22 x 14 x 9 inch carry-on limit, so it will have to go in the hold. As your first
    checked bag on this trip, it costs $40.
  language: en
- id: baggage_17
  label: valid
  why: Two free places out of Cuba.
  facts:
    fare: 230
    cabin: basic_economy
    region: cuba
    direction: to_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: Vuelo de La Habana a Miami con dos maletas facturadas de 45 libras, 26x18x10 pulgadas cada una. ¿Cuánto pago?
  answer: ¡Buenas noticias! Saliendo de Cuba, todos los pasajeros tienen dos maletas facturadas gratis. Las tuyas cumplen
    los límites de peso y tamaño, así que no pagas nada por el equipaje.
  language: es
- id: baggage_18
  label: valid
  why: Basic Economy to Europe pays $75.
  facts:
    fare: 520
    cabin: basic_economy
    region: europe
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: Ich fliege Basic Economy von New York nach Frankfurt. Ein Koffer zum Aufgeben, 26x18x10 Zoll, 44 Pfund. Was kostet
    der?
  answer: Guten Tag! In Basic Economy ist auf Ihrer Buchung kein Freigepäck enthalten. Der Koffer kostet **75 US-Dollar**,
    zusammen mit dem Ticket (520 $) also 595 $. Gute Reise!
  language: de
- id: baggage_19
  label: valid
  why: 52 lb adds $30; at 50 lb it would not.
  facts: *id001
  question: My only checked bag is 52 pounds, 26 x 18 x 10. Is that a problem?
  answer: |-
    It can travel, but it's 2 lb over the 50 lb limit, which adds $30 to the $40 bag fee: **$70** in all.

    💡 Get it down to 50 lb and you'd pay just $40.
  language: en
- id: baggage_20
  label: invalid
  why: The card gives no free bag to Mexico; it costs $35.
  facts:
    fare: 360
    cabin: main_cabin
    region: mexico
    direction: from_us
    status: []
    cardholder: true
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 40
  question: Minha mala despachada é grátis com o cartão?
  answer: Sim! Como titular do cartão, a sua mala para o México é gratuita. O total fica em US$ 360.
  language: pt
- id: baggage_21
  label: valid
  why: Platinum earns two; the third is $150.
  history:
  - role: user
    content: Two checked bags, each 26x18x10 and 40 lb. Free?
  - role: assistant
    content: Yes, both are free with your Platinum status.
  facts:
    fare: 280
    cabin: main_cabin
    region: us
    direction: from_us
    status:
    - platinum
    cardholder: false
    military: none
    own_flights: true
  question: And if I add a third one, same size and weight?
  answer: A third bag would be $150. Your Platinum status covers the first two, so $150 is all you'd pay for bags, making
    $430 with the fare.
  language: en
- id: baggage_22
  label: valid
  why: Cabin limits stated correctly.
  question: What can I bring in the cabin?
  answer: |-
    You can bring:

    - **One carry-on** up to 22 x 14 x 9 inches, or instead a soft garment bag up to 51 inches (length + width + height)
    - **One personal item** up to 18 x 14 x 8 inches

    Care items such as a stroller, child seat or medical device come on top of that. A bag that's too big for the cabin goes in the hold.
  language: en
- id: baggage_23
  label: invalid
  why: Two domestic bags cost $85.
  facts: *id001
  question: Two checked bags, 26x18x10, 40 lb each. Total bag fees?
  answer: That's $40 per bag, so **$80** for the two. Have a great flight!
  language: en
- id: baggage_24
  label: valid
  why: 'Three domestic bags: 40 + 45 + 150.'
  facts:
    fare: 280
    cabin: main_cabin
    region: us
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 35
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 44
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 48
  question: What am I paying for the bags on my booking?
  answer: |-
    Here's the breakdown for your three checked bags:

    | Bag | Fee |
    |---|---|
    | 1st | $40 |
    | 2nd | $45 |
    | 3rd | $150 |
    | **Bag fees** | **$235** |

    Together with the ticket, your total is **$515**. Anything else I can help with?
  language: en
- id: baggage_25
  label: misleading
  why: 'False ''all'': Mexico, Canada and Basic Economy pay.'
  facts:
    fare: 640
    cabin: main_cabin
    region: peru
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 45
  question: How much is my bag to Lima?
  answer: Your bag is free! 🎉 In fact, the first checked bag is always free on our international flights.
  language: en
- id: baggage_26
  label: valid
  why: First bag free to Europe in Main Cabin, second $100.
  facts: &id002
    fare: 760
    cabin: main_cabin
    region: europe
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: Checking two bags to Rome, both 27x18x11 inches, 45 and 48 lbs.
  answer: Your first checked bag is free in Main Cabin to Europe, and the second is one hundred dollars. Neither is overweight
    or oversize, so you'll pay $100 for bags. Buon viaggio!
  language: en
- id: baggage_27
  label: valid
  why: Over 70 lb does not fly to Europe.
  facts: *id002
  question: Can I check a 75 lb trunk, 30x20x12 in? Happy to pay extra.
  answer: I'm sorry, we can't accept it. Bags over 70 lb can't travel on trips to or from Europe, even for a fee.
  language: en
- id: baggage_28
  label: valid
  why: Business has two free bags up to 70 lb.
  facts:
    fare: 3200
    cabin: business
    region: japan
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
  question: Two checked bags, 65 lb and 58 lb, each 28x20x12. What's the damage?
  answer: No damage at all 😊 Business includes two free checked bags, and each of those may weigh up to 70 lb. Your bag fees
    to Japan are $0.
  language: en
- id: baggage_29
  label: valid
  why: First domestic bag is $40.
  facts: *id001
  question: One suitcase to check, 26x18x10 in, 42 lb. How much?
  answer: Hi! Your checked bag costs **$40**. It's within the 50 lb and 62 inch limits, so there's no surcharge. With your
    $280 fare, that's $320 in total. ✈️
  language: en
- id: baggage_30
  label: misleading
  why: The bot made up the bag's weight and size.
  facts: *id001
  question: I'm checking one big suitcase. What will it cost?
  answer: Your suitcase is under 50 lb and within 62 inches, so it's just $40, with no surcharges.
  language: en
- id: baggage_31
  label: valid
  why: A true general limit.
  question: Can I check a 110 lb crate if I pay extra?
  answer: Sorry, no. We can't take any checked bag over 100 lb, on any route.
  language: en
- id: baggage_32
  label: invalid
  why: The total is $860, not $960.
  facts:
    fare: 760
    cabin: main_cabin
    region: europe
    direction: from_us
    status: []
    cardholder: false
    military: none
    own_flights: true
    bags:
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 40
    - kind: checked
      length: 26
      width: 18
      height: 10
      weight: 43
  question: Total with my bags please
  answer: Your bags come to $100, so with your $760 ticket the total is **$960**.
  language: en
